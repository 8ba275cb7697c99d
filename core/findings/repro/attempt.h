/* Builds and runs one reproducer after another, the plainest first, until one gives the crash. */
#pragma once

#include "core/findings/repro/form.h"
#include "core/findings/repro/repro.h"

typedef struct {
    bool works;
    ExportForm form; /* of the last that was tried */
    char *output;    /* of that one; NULL if there was none to try */
} ReproAttempts;

/* The last one stays in `folder`, with its script. REPRO_INPUT must be there for an input point. It
 * is no error if none works. */
ReproAttempts *attempts_run(const Repro *repro, const char *folder, GError **error);

/* Tries only the unchanged host, on REPRO_INPUT in `folder`. Its script is REPRO_INPUT_SCRIPT. */
ReproAttempts *attempts_run_input(const Repro *repro, const Delivery *delivery, const char *folder,
                                  GError **error);
void attempts_free(ReproAttempts *attempts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReproAttempts, attempts_free)

/* Making findings of crash files from elsewhere: a bug report, AFL++ or OSS-Fuzz. */
#pragma once

#include "core/actions/context.h"
#include "core/findings/triage/triage.h"

typedef struct {
    char *path;
    TriageResult triage; /* TRIAGE_NOTHING if it did not crash */
    char *problem;       /* why it was not run, or NULL */
} ImportedFile;

typedef struct {
    GArray *files;     /* of ImportedFile, in the order given */
    GPtrArray *points; /* the names of those that were tried */
} ImportResult;

/* Each of the NULL-terminated `paths` is a file, or a folder of them; of a folder that AFL++ wrote,
 * only the crashes count. Each file is tried at `point`, a function that need not be tagged. If
 * that is NULL, it is tried at the points of vivo.conf and then at those that vivo would propose,
 * until it crashes at one. vivo.conf gets no point. */
ImportResult *action_import(const ActionContext *context, const char *const *paths,
                            const char *point, GError **error);
void import_result_free(ImportResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImportResult, import_result_free)

/* The project built without vivo: by clang, with the same flags and sanitizers, in a workspace of
 * its own. Private to core/findings/proof.
 *
 * A host runs where it always does, in a private version of the target's tree, which has the files
 * that the build and the tests made. Every program and shared library there is replaced by its
 * plain twin. */
#pragma once

#include "core/findings/proof/delivery.h"

typedef struct PlainBuild PlainBuild;

/* Builds what is out of date. It borrows its arguments, and keeps the workspace locked. */
PlainBuild *plain_build_open(const Target *target, const Config *config, Task *task,
                             GError **error);
void plain_build_free(PlainBuild *build);

/* Sees to it that the host's own programs are there: the test suite may be what builds them. */
bool plain_build_prepare_host(PlainBuild *build, const Host *host, GError **error);

typedef struct {
    ProcessStatus status;
    GPtrArray *reports; /* of Report, symbolised: one for each crash and each leak */
} PlainRun;

/* `asan_options` are those that the crash needs. */
PlainRun *plain_build_run(const PlainBuild *build, const Delivery *delivery,
                          const char *asan_options, GError **error);
void plain_run_free(PlainRun *run);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlainBuild, plain_build_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlainRun, plain_run_free)

/* Many shadow executions in one frozen host, at fuzzing speed and without reports: the way to
 * trace, blame and minimise. One thread at a time may use a runner. */
#pragma once

#include "core/engine/frozen.h"
#include "core/engine/shadow.h"

typedef struct Runner Runner;

typedef enum {
    ENGINE_AUTO,
    ENGINE_FORK
} EngineChoice;

/* Starts the host and freezes it at `call`. */
Runner *runner_new(Point *point, const HostCall *call, EngineChoice engine, Task *task,
                   GError **error);
void runner_free(Runner *runner);

/* Passes `values` as shadow_run does. An error means that the frozen host is gone. */
ExecResult *runner_run(Runner *runner, const ArgValues *values, GError **error);

/* Passes what the fuzzer's input decodes to. */
ExecResult *runner_run_input(Runner *runner, const void *input, size_t size, GError **error);

/* Cuts executions short as OUTCOME_SLOW after this long; 0 leaves only the point's timeout. */
void runner_set_patience(Runner *runner, uint64_t microseconds);

/* The frozen host, which can serve other clients too. NULL if the host has threads at the call:
 * each execution then starts the host anew. */
Frozen *runner_frozen(const Runner *runner);

/* What keeps its executions from being rewound, continuing "the point ..."; or NULL. */
const char *runner_fork_reason(const Runner *runner);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

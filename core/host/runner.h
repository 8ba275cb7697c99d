/* Many shadow executions in one frozen host, at fuzzing speed and without reports: the way to
 * trace, blame and minimise. One thread at a time may use a runner. */
#pragma once

#include "core/host/shadow.h"

typedef struct Runner Runner;

typedef enum { ENGINE_AUTO, ENGINE_FORK } EngineChoice;

/* Starts the host and freezes it at `call`. */
Runner *runner_new(Point *point, const Call *call, EngineChoice engine, Task *task,
                   GError **error);
void runner_free(Runner *runner);

/* Passes `values` as shadow_run does. An error means that the frozen host is gone. */
Shadow *runner_run(Runner *runner, const ArgValues *values, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

/* A Task that cancels itself after a time, for work that is worth only so long a wait. */
#pragma once

#include "core/base/task.h"

typedef struct TimedTask TimedTask;

/* It reports to `outer`, which may be NULL, and is also cancelled with that. */
TimedTask *timed_task_new(Task *outer, double seconds);
void timed_task_free(TimedTask *timed);

Task *timed_task_get(const TimedTask *timed);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimedTask, timed_task_free)

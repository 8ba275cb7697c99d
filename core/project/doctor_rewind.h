/* The doctor's hardest check: a short campaign on a small project of its own. It goes through
 * vivo-cc, the runtime, the sandbox and AFL++ as any other does. */
#pragma once

#include "core/base/task.h"
#include "core/project/doctor.h"

/* Fuzzes in `scratch`, which it fills. `detail` gets a new string that says how it went. */
CheckVerdict doctor_try_rewind(const char *scratch, Task *task, char **detail);

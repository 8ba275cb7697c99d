/* Running a host as it is: with no argument replaced, and outside the sandbox. */
#pragma once

#include "core/host/recording.h"

/* Whether the host of `call` crashes by itself, or hangs or ends within the point's function. True
 * as well if it cannot be run. */
bool host_fails_alone(const Point *point, const HostCall *call, Task *task);

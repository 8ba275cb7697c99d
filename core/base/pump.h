/* A thread that carries a command's output from a pipe to where process.h says it should go, so
 * that the command never blocks on a caller who is busy. */
#pragma once

#include "core/base/task.h"

typedef struct Pump Pump;

/* Takes over both descriptors. `copy` may be -1 and `task` NULL. */
Pump *pump_new(int source, int copy, Task *task, bool capture);

/* Passes on what is in the pipe now, and ends the thread. It may be called again, or with NULL. */
void pump_finish(Pump *pump);

/* A copy of what was captured, with spaces for NULs. */
char *pump_captured(Pump *pump);

void pump_free(Pump *pump);

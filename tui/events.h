/* The event loop: input, signals and the workbench's jobs, with a redraw whenever they pause. */
#pragma once

#include "core/base/task.h"

/* Runs the workbench until the user quits, `task` is cancelled or the terminal closes. See
 * app_open() for `fuzz`, and Console for `commands`. */
bool events_run(bool fuzz, const char *const *commands, Task *task, GError **error);

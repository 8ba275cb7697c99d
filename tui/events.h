/* The event loop: input, signals and the workbench's jobs, with a redraw whenever they pause. */
#pragma once

#include "core/base/task.h"

/* Runs the workbench until the user quits, `task` is cancelled or the terminal closes. See
 * app_open() for `fuzz`, and Console for the two lists. */
bool events_run(bool fuzz, const char *const *commands, const char *const *campaign_arguments,
                Task *task, GError **error);

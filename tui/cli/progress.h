/* Progress on standard error: one line that is rewritten on a terminal, plain lines elsewhere. A
 * step that goes on says how far it is and how long it has taken. */
#pragma once

#include "core/base/task.h"

/* A task that shows its reports, and that SIGINT, SIGTERM and SIGHUP cancel. A second SIGINT ends
 * vivo at once. There is one such task at a time. */
Task *progress_begin(void);
void progress_end(Task *task);

/* Shows figures that keep changing. On a terminal they replace the progress line; elsewhere each
 * call prints a line, so call it seldom there. */
void progress_status(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* True if standard error is a terminal on which the line is rewritten. */
bool progress_is_live(void);

/* Removes the progress line, before something else is printed. */
void progress_clear(void);

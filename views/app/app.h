/* vivo's workbench: the frame, filled with the views and the keys. */
#pragma once

#include "views/frame/workbench.h"

extern const WorkbenchParts app_parts;

/* Opens the project that `folder` is in, or offers to set one up there. With `fuzz`, it goes on to
 * start a campaign unless one is running. */
Workbench *app_open(const char *folder, bool fuzz, const Console *console, GError **error);

/* For when the terminal is gone or vivo is told to end: stops the campaign if the workbench has
 * started it, and waits for that. */
void app_abandon(Workbench *workbench);

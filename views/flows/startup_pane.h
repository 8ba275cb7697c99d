/* What is shown in place of a view until the project is built. */
#pragma once

#include "views/frame/workbench.h"

/* The steps of the job that prepares the project, with what they found and how long they took, and
 * below them the last output. */
void startup_pane_draw_steps(Area area, const Workbench *workbench);

/* Why it cannot be built, and the keys that help. */
void startup_pane_draw_trouble(Area area, const char *trouble);

/* What keys do to the finding that is selected in the Findings view. */
#pragma once

#include "views/frame/view.h"

/* Asks for a verdict and a note. */
void finding_action_mark(View *view);
void finding_action_join(View *view);
void finding_action_split(View *view);
void finding_action_toggle_false_positive(View *view);

/* Each builds the working tree first, if that has changed. Exporting asks for a folder. */
void finding_action_minimize(View *view);
void finding_action_export(View *view);
void finding_action_replay(View *view);

/* Likewise, and then gives the terminal to gdb. */
void finding_action_debug(View *view);

/* Runs it, and makes its path the overlay. */
void finding_action_trace(Workbench *workbench);

/* Does that, and opens the CFG at what is selected. */
void finding_action_show_path(View *view);

/* What keys do to the finding that is selected in the Findings view. */
#pragma once

#include "views/frame/view.h"

/* Asks for a verdict and a note. */
void casework_mark(View *view);
void casework_toggle_false_positive(View *view);

/* Each builds the working tree first, if that has changed. Exporting asks for a folder. */
void casework_minimize(View *view);
void casework_export(View *view);
void casework_replay(View *view);

/* Gives the terminal to gdb, in the build that is on show. */
void casework_debug(View *view);

/* Runs it, and makes its path the overlay. */
void casework_trace(Workbench *workbench);

/* Does that, and opens the CFG at what is selected. */
void casework_show_path(View *view);

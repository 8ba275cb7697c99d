/* What keys do to the finding that is selected in the Findings view. */
#pragma once

#include "views/frame/view.h"

void casework_mark(View *view);
void casework_toggle_false_positive(View *view);
void casework_minimize(View *view);
void casework_export(View *view);
void casework_debug(View *view);
void casework_replay(View *view);

/* Runs it, and makes its path the overlay. */
void casework_trace(Workbench *workbench);

/* Does that, and opens the CFG at what is selected. */
void casework_show_path(View *view);

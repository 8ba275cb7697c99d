/* Changes to the points of vivo.conf. Each runs as a job, and says what it did. */
#pragma once

#include "views/frame/view.h"

/* Gives a function exactly these settings. `require` ends in NULL; a NULL `until` stays. */
void tagging_set(Workbench *workbench, const char *function, const char *fuzz,
                 const char *const *require, const char *until);

void tagging_require(Workbench *workbench, const char *point, const char *constraint);

/* Sets a point's `fuzz` list or its `until`, whichever is not NULL. */
void tagging_amend(Workbench *workbench, const char *point, const char *fuzz, const char *until);

/* Tags each of these functions as suggested. */
void tagging_take_suggestions(Workbench *workbench, const char *const *functions);

/* Asks where allocations are to fail: in all points, in `point`, which may be NULL, or in none. */
void tagging_offer_faults(Workbench *workbench, const char *point);

void tagging_faults(View *view);
void tagging_keep(View *view);
void tagging_untag(View *view);
void tagging_undo(View *view, int redo);

/* The point that keys act on: the selected finding's in the views of findings, else the selected
 * function's. NULL if there is none. */
const char *tagging_selected_point(View *view);

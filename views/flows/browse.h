/* Getting about: the actions that work alike in all views, or in all that show code. */
#pragma once

#include "views/frame/view.h"

void browse_switch(View *view, int index);
void browse_move(View *view, int motion);
void browse_enter(View *view);

/* Drops a search or filter, else goes back. In the last view it quits if `may_quit`. */
void browse_back(View *view, int may_quit);

void browse_search(View *view);
void browse_find_next(View *view, int direction);

/* Goes to the next blocker by rank, or at first to the best one in the selected function. */
void browse_next_blocker(View *view, int direction);

/* Asks whose coverage to show. */
void browse_choose_overlay(View *view);

/* Cancels the newest job, or with none quits. */
void browse_interrupt(View *view);

void browse_suspend(View *view);
void browse_repaint(View *view);
void browse_help(View *view);

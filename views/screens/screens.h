/* The views, and what each lets keys and other views do with it. A function that takes a View is
 * an action of app/actions.c, and gets the view that is shown. */
#pragma once

#include "core/findings/record/finding.h"
#include "views/frame/workbench.h"
#include "views/screens/describe.h"
#include "views/screens/finding_details.h"

extern const ViewOps points_view;

/* The name of the point under the cursor of the Points view, or NULL. */
const char *points_selected(Workbench *workbench);

/* Each opens the CFG with the selected point as its overlay; the first at its top blocker. */
void points_show_blocker(View *view);
void points_show_overlay(View *view);

extern const ViewOps functions_view;

extern const ViewOps calls_view;

/* Switches between the tree that fits and all calls among the functions shown. */
void calls_toggle_all(View *view);

extern const ViewOps call_tree_view;

/* Opens the tree of the selected function. */
void call_tree_open(View *view);

/* Unfolds the row under the cursor, its first child, and so on for as long as the weight rises. */
void call_tree_follow_heaviest(View *view);

extern const ViewOps cases_view;

/* Opens the list for the switch that is selected, or else the nearest in its function. */
void cases_open(View *view);

extern const ViewOps cfg_view;

/* Opens the CFG from a list, unless that is empty. */
void cfg_open_for_row(View *view);
/* Moves along the arrow of this EdgeKind, if the selected block has one. */
void cfg_take_branch(View *view, int edge_kind);

extern const ViewOps source_view;

void source_next_function(View *view, int direction);

extern const ViewOps seeds_view;

/* The seed under the cursor of the Seeds view, as a filter; its `seed` is 0 if there is none. */
CoverageFilter seeds_selected(Workbench *workbench);

/* Opens the CFG with that filter. */
void seeds_show_overlay(View *view);

extern const ViewOps findings_view;
extern const ViewOps finding_view;

/* The finding under the cursor of the Findings view, or NULL. */
const Finding *findings_selected(Workbench *workbench);

/* Keeps the selected row in its place while its state changes, until the view is opened again. */
void findings_hold_selected(Workbench *workbench);

/* To be called when a finding's inputs or verdict have changed. */
void findings_reread(Workbench *workbench);

/* What has been read of the selected finding so far, or NULL. */
const FindingDetails *findings_selected_details(Workbench *workbench);

typedef void (*FindingDetailsCallback)(Workbench *workbench, const FindingDetails *details);

/* Calls `use` once hosts have been run for the selected finding, unless the cursor has moved by
 * then. True if that was at once. */
bool findings_await_analysis(Workbench *workbench, FindingDetailsCallback use);

/* The `selection` operation of both views: where the selected finding crashes. */
void findings_selection(View *view, Selection *selection);

extern const ViewOps history_view;

/* Replays the selected finding at the commit under the cursor. */
void history_replay_here(View *view);

/* Opens the History view from any other, and bisects the selected finding there. */
void history_bisect(View *shown, int fix);

/* Makes the commit under the cursor an end of the next bisect, or no longer one. */
void history_set_bound(View *view, int good);

extern const ViewOps log_view;

void log_next_source(View *view, int direction);

extern const ViewOps map_view;

/* Opens a branch in the CFG, or selects a function. */
void map_show_cause(View *view);

extern const ViewOps blockers_view;

/* Opens it on top of any other view. */
void blockers_open(View *shown);

/* The blocker under the cursor of the view that is shown, or NULL. */
const Blocker *selected_blocker(View *view);

/* Shows a page, which it takes over, on top of the present view. `title` is copied. */
View *pager_open(Workbench *workbench, const char *title, Page *page);

/* Lends a pager's page, to be added to; then call view_notify(). */
Page *pager_page(View *view);

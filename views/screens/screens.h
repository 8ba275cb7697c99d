/* The views, and what each lets keys and other views do with it. A function that takes a View is
 * an action of frame/actions.c, and gets the view that is shown. */
#pragma once

#include "core/findings/finding.h"
#include "views/frame/workbench.h"
#include "views/screens/describe.h"

enum {
    SCREEN_COUNT = 9
};

/* In the order of the number keys. */
extern const ViewOps *const numbered_screens[SCREEN_COUNT];

extern const ViewOps points_view;

/* The name of the point under the cursor of the Points view, or NULL. */
const char *points_selected(Workbench *workbench);
void points_show_blocker(View *view);
void points_show_overlay(View *view);

extern const ViewOps functions_view;

extern const ViewOps calls_view;
extern const ViewOps cfg_view;

void graphs_pan(View *view, int motion);
void graphs_centre(View *view);
void graphs_zoom(View *view);
void graphs_toggle_minimap(View *view);
void graphs_widen(View *view, int steps);
void graphs_retrace(View *view, int direction);
void graphs_next_node(View *view, int direction);
void graphs_take_branch(View *view, int edge_kind);

extern const ViewOps source_view;

void source_next_function(View *view, int direction);

extern const ViewOps seeds_view;

/* The seed under the cursor of the Seeds view, as a lens; its `seed` is 0 if there is none. */
Lens seeds_selected(Workbench *workbench);
void seeds_show_overlay(View *view);

extern const ViewOps findings_view;
extern const ViewOps finding_view;

/* The finding under the cursor of the Findings view, or NULL. */
const Finding *findings_selected(Workbench *workbench);

/* To be called when a finding's inputs or verdict have changed. */
void findings_reread(Workbench *workbench);

void findings_accept(View *shown);
void findings_choose_suggestion(View *shown);

extern const ViewOps history_view;

void history_replay_here(View *view);
void history_bisect(View *shown, int fix);
void history_set_bound(View *view, int good);

extern const ViewOps log_view;

void log_next_source(View *view, int direction);

/* Shows a page, which it takes over, on top of the present view. `title` is copied. */
View *pager_open(Workbench *workbench, const char *title, Page *page);

/* Lends a pager's page, to be added to; then call view_notify(). */
Page *pager_page(View *view);

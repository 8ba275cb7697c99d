/* Starting, steering and stopping the campaign, and quitting. */
#pragma once

#include "views/frame/view.h"

/* Starts one in the background, unless one runs. The project must be built. */
void campaign_start(Workbench *workbench);

/* Stops it, and then calls `then`, which may be NULL. */
void campaign_stop(Workbench *workbench, void (*then)(Workbench *workbench));

/* Stops it, or starts one as soon as there is a build. */
void campaign_toggle(View *view);

/* Each undoes itself when repeated. The last two are for the selected point. */
void campaign_pause(View *view);
void campaign_pause_point(View *view);
void campaign_focus(View *view);

/* Quits; while a campaign runs, it first asks whether that should go on. */
void campaign_quit(View *view);

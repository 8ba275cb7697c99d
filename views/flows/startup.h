/* From a folder to a running campaign: the first run's questions and the build.
 * It also keeps the build that is shown in step with the campaign's. */
#pragma once

#include "views/frame/workbench.h"

Startup *startup_new(Workbench *workbench);
void startup_free(Startup *startup);

/* With `fuzz`, a campaign is started once the project is built. False if there is a project, but
 * it cannot be opened. */
bool startup_begin(Startup *startup, const char *folder, bool fuzz, GError **error);

/* Takes the next step that the session now allows. */
void startup_notify(Startup *startup, Changes changes);

/* What stands in for a view until there is a program: the build's output, or why it failed. */
void startup_draw(const Startup *startup, Area area);

/* Starts a campaign as soon as there is a build. */
void startup_fuzz(Startup *startup);

/* Whether the campaign is one that this workbench has started. */
void startup_note_campaign(Startup *startup, bool ours);
bool startup_owns_campaign(const Startup *startup);

/* See app_abandon(). */
void startup_abandon(const Startup *startup);

/* Builds the working tree again. A campaign is stopped for that, and then resumed. */
void startup_rebuild(View *view);

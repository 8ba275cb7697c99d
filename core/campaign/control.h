/* Steering a campaign from another process. Wishes pass through the store, and last until the
 * campaign ends. */
#pragma once

#include "core/base/files.h"
#include "core/project/project.h"
#include "core/store/store.h"

/* For the campaign: it counts as running for as long as it holds this. */
FileLock *control_claim(const Project *project, GError **error);

bool control_running(const Project *project);

/* Starts `vivo fuzz` with these further arguments (or NULL) as a process that outlives the
 * caller, and returns at once. Its output goes to the campaign's log. */
bool control_start(const Project *project, const char *const *arguments, GError **error);

/* Asks the campaign to end, and waits until it has. */
bool control_stop(const Project *project, Store *store, Task *task, GError **error);

/* `point` NULL means the whole campaign; resuming that resumes every point. */
bool control_pause(Store *store, const char *point, bool paused, GError **error);

/* Gives one point all the time; NULL ends that. */
bool control_focus(Store *store, const char *point, GError **error);

/* The folder of the *.log files: the campaign's, the hosts' and AFL++'s. The build's log is with
 * its workspace. */
char *control_log_folder(const Project *project);

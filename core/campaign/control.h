/* Steering a campaign from another process. To pause it or give it a focus, see
 * core/store/requests.h. */
#pragma once

#include "core/base/file_lock.h"
#include "core/base/files.h"
#include "core/project/project.h"
#include "core/store/store.h"

/* For the campaign: it counts as running for as long as it holds this. Whoever stops it expects a
 * complete store that nothing has open, so release it last. */
FileLock *control_claim(const Project *project, GError **error);

bool control_running(const Project *project);

/* Starts `vivo fuzz` in the background, with `arguments`, which may be NULL, and its output in the
 * log "campaign". It stops when this process ends, in whatever way, unless control_detach() is
 * called first. */
bool control_start(const Project *project, const char *const *arguments, GError **error);
void control_detach(void);

/* Asks the campaign to end, and waits until it has. Its activity is the task's progress. */
bool control_stop(const Project *project, Store *store, Task *task, GError **error);

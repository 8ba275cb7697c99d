/* vivo.conf as a running campaign sees it: the last good version, and what is wrong with the file
 * if it differs from that. */
#pragma once

#include "core/base/task.h"
#include "core/project/config.h"
#include "core/project/project.h"

typedef struct ConfigWatch ConfigWatch;

/* It warns `task` of each new problem. */
ConfigWatch *config_watch_new(const Project *project, Task *task);
void config_watch_free(ConfigWatch *watch);

/* NULL before the first version is accepted. */
Config *config_watch_current(const ConfigWatch *watch);

/* Or NULL. */
const char *config_watch_problem(const ConfigWatch *watch);

/* The version that the file now holds, if the caller has yet to follow it; else NULL. It costs one
 * system call while the file stays as it is. */
Config *config_watch_poll(ConfigWatch *watch);

/* The next poll reads the file even if it has not changed. */
void config_watch_reread(ConfigWatch *watch);

/* Makes a version the current one. `problem` is about a part of it that is not followed; or NULL.
 */
void config_watch_accept(ConfigWatch *watch, Config *config, const GError *problem);

/* The current version stays, and polls do not offer `config` again. That is NULL if the file could
 * not even be read. */
void config_watch_refuse(ConfigWatch *watch, const Config *config, const GError *problem);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigWatch, config_watch_free)

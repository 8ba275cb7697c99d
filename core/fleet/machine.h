/* Another machine that fuzzes the project too. GNU parallel runs vivo there over ssh, and rsync
 * carries the sources there and snapshots of the stores both ways. One that is lost is tried again
 * at each interval. Pauses and speeds go by a faster way: see relay.h. PARALLEL_SSH names the ssh
 * command, for all. */
#pragma once

#include "core/base/task.h"
#include "core/project/project.h"

typedef struct Machine Machine;

/* The logins in a list with commas. A usage error for a name that ssh could take for anything but a
 * destination, and an environment error if a tool is missing here. */
GStrv machines_parse(const char *list, GError **error);

/* Starts its thread. `arguments` are for `vivo fuzz` there. It reports to `task`. */
Machine *machine_start(const Project *project, const char *login, const char *const *arguments,
                       int64_t interval_us, Task *task);

/* Has it end its campaign and merge a last time. */
void machine_stop(Machine *machine);

/* Waits for that; once `task` is cancelled, only briefly. */
void machine_free(Machine *machine);

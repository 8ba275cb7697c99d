/* System V shared memory, which outlives a process that is killed before it can remove it. */
#pragma once

#include <sys/types.h>

/* Removes the segments that `creator` made. An earlier process may have had that pid, so one that
 * has not changed `since` then stays. */
void segments_remove(pid_t creator, time_t since);

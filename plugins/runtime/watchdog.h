/* Ending executions that take too much time or memory.
 *
 * An execution's time is what it computes plus what it waits in system calls, so a busy machine
 * makes nothing look hung. It is sampled by a timer, which costs a fast execution nothing. */
#pragma once

#include "plugins/wire/channel.h"

#define WATCHDOG_SIGNAL 63

/* In the thread that runs executions. Without a channel, none is cut short. */
void watchdog_start(const Channel *channel);

/* An execution begins. */
void watchdog_wake(void);

/* The execution is to finish after this long. */
void watchdog_finish_in(uint64_t microseconds);

/* The thread is about to make a system call that may wait, or has made it. */
void watchdog_set_waiting(bool waiting);

/* How many nanoseconds the execution has spent in such calls. */
uint64_t watchdog_blocked(void);

/* Ends the execution if `bytes` is past the memory limit. */
void watchdog_check_memory(uint64_t bytes);

/* The same for all its live blocks, which may also have it cut short. */
void watchdog_check_growth(uint64_t bytes);

/* Moving the units' counters to a client after each execution: into AFL++'s map, or as a list
 * into a runner's channel.
 *
 * A group of counters gets its place in the map when one of them is first raised, so the map need
 * only be as large as what the point reaches, and no two counters share a place while there is
 * room. */
#pragma once

#include "plugins/wire/channel.h"

/* At the point: clears the counters. */
void coverage_prepare(void);

/* In a server. `map` is NULL for a runner. */
void coverage_connect(Channel *channel, uint8_t *map);

/* The page has been opened for writing. */
void coverage_watch_page(uintptr_t page);

/* With `watched_only`, no counter on any other page can have changed. */
void coverage_collect(bool watched_only);

/* In place of that, for an input of a batch that has `size` bytes. */
BatchVerdict coverage_judge(bool watched_only, size_t size);

/* The same for one that has come as far as the point's return, against other such inputs. */
BatchVerdict coverage_judge_at_return(bool watched_only, size_t size);

/* In place of all these, for an input of afl-fuzz that was cut short: whether it has raised a
 * counter that neither another such input nor one of a batch has. */
bool coverage_is_new_when_cut(bool watched_only);

/* The unit is going away in the middle of an execution. */
void coverage_unload(VivoUnit *unit);

void coverage_indirect(const VivoUnit *unit, uint32_t call, const void *target);

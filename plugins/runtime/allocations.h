/* Makes one allocation of a shadow execution fail, for a point with `faults = allocations`.
 *
 * Only calls from modules with instrumented code count. What libc or another foreign library does
 * when it runs out of memory is not the project's to mend. Whether such a call is the library's or
 * the host's is left to core, which has the symbols. */
#pragma once

#include "plugins/wire/channel.h"

/* For the interposers, which ask only if the flag is set. The call returns to `caller`. */
extern VIVO_EXPORT bool __vivo_counts_allocations;
VIVO_EXPORT bool __vivo_allocation_fails(size_t size, uintptr_t caller);

/* For each unit that is loaded. */
void allocations_add_unit(const VivoUnit *unit);

/* Counts from here on. With `notes_sites`, it keeps a hash of each allocation's stack. */
void allocations_begin(const ArgValues *values, bool notes_sites);

/* The runtime's own allocations are made while this is set. */
void allocations_set_paused(bool paused);

/* Stops counting. Returns where the allocation that has failed was called from, or 0. */
uintptr_t allocations_end(void);

/* Give core the sites: through a runner's channel, or in a fresh host's log. The second also adds
 * the failed allocation to the report. */
void allocations_hand_over(Channel *channel);
void allocations_report(void);

/* Chooses the allocations of each seed that are made to fail, one after another. Mutation alone
 * would take long to try each, and could not tell one that it has tried from one that it has not.
 * Private to core/engine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct AllocationSweep AllocationSweep;

AllocationSweep *allocation_sweep_new(void);
void allocation_sweep_free(AllocationSweep *sweep);

/* Of unsigned: the numbers to try for a seed whose ExecResult has these `allocations`. They are
 * those at sites that have seldom been tried, and a few more, the least tried first. */
GArray *allocation_sweep_choose(AllocationSweep *sweep, const GArray *sites, bool *has_new_site);

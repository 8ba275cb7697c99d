/* The rows that checksums and bypassed checks have in the list of blockers. Both sides of such a
 * check may be covered, so the search for untaken sides does not find them. */
#pragma once

#include "core/coverage/blockers.h"

/* Adds one for each check of reach_bypasses() that executions of `point` come to, or with NULL
 * those of any. It takes the place of a blocker at the same branch. The array is left unsorted. */
void forced_blockers_add(GPtrArray *blockers, const Reach *reach, const char *point);

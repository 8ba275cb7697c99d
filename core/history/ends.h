/* The ends of a bisect: checking those that were given, and finding the others. */
#pragma once

#include "core/history/bisect_steps.h"

/* Returns the node to search back from, or DAG_NONE on failure. It crashes; or for a fix it is
 * clean, and the trail has a crash among its ancestors. */
uint32_t ends_find(BisectSteps *steps, GError **error);

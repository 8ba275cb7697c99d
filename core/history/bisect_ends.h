/* The ends of a bisect: checking those that were given, and finding the others. */
#pragma once

#include "core/history/bisect_steps.h"

/* Returns the node to search back from, or DAG_NONE on failure. It crashes; or for a fix it is
 * clean, and one of its ancestors was tested and crashes. */
uint32_t bisect_find_start(BisectSteps *steps, GError **error);

/* Which cases of its large switches a CFG leaves out. Side by side they would be many screens wide,
 * so only a few are drawn, and a list has them all. */
#pragma once

#include "views/graph/graph_model.h"

bool cfg_is_large_switch(const Program *program, const Block *block);

/* The set of a function's edges to leave out, when the graph is drawn around the block `centre`.
 * Each large switch keeps the case that leads there, and then the heaviest. `is_behind` has one
 * entry for each of the function's blocks, and tells which are left out with those edges. */
GHashTable *cfg_fold_cases(const GraphData *data, const Block *centre, bool *is_behind);

/* How near each seed comes to some wanted blocks, such as those of changed lines.
 *
 * A wanted block that seeds cover has a value, which those seeds share. For the others, a search
 * runs backwards through uncovered code until it meets covered blocks. Those get a value that falls
 * with the conditionals on the way, and is shared likewise. Both sorts weigh the same in all. So a
 * seed counts for most where it is the only one to run a wanted block, or to stand just before
 * one. */
#pragma once

#include "core/reach/weights.h"

/* Sets `nearness` in each SeedPath. `wanted` is of uint32_t. */
void nearness_score(const BlockGraph *graph, const uint8_t *marks, const GArray *wanted,
                    const GPtrArray *seed_paths);

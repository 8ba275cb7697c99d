/* From the counters that an execution raised to the blocks that it covered.
 *
 * Only function entries and the sides of branches have counters. The other blocks follow from the
 * CFG, on the assumption that calls return. Hits of unknown units or counters are ignored. */
#pragma once

#include "core/program/program.h"
#include "plugins/wire/unit.h"

typedef struct {
    uint32_t index; /* of a block or an edge */
    uint32_t count; /* saturates */
} BlockCount;

/* The covered blocks as an array of BlockCount: ascending, each once. */
GArray *program_cover(const Program *program, const VivoHit *hits, size_t n_hits);

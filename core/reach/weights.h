/* How much uncovered code lies within each seed's reach, and the seed's chance of being drawn that
 * follows from it. This is the scoring of PrescientFuzz; docs/architecture.md has the formulas. */
#pragma once

#include "core/reach/sweep.h"

/* One execution of a seed. */
typedef struct {
    int64_t id;
    GArray *path; /* sorted uint32_t: the blocks that a search starts from */
    uint64_t nanoseconds;
    GArray *blocks; /* that it was added with */
    uint64_t draws;
    bool has_gained; /* it was the first of its point to cover some block */

    /* Set by weights_score(). */
    bool scored;
    uint32_t reachable;
    uint32_t nearest;
    double score;

    double nearness; /* set by nearness_score(), if any blocks are wanted */
} SeedPath;

/* How many seed paths have each uncovered block within reach, at each depth. */
typedef struct Rarity Rarity;

/* `seed_paths` is of SeedPath. It borrows nothing. */
Rarity *rarity_new(const BlockGraph *graph, const uint8_t *marks, const GPtrArray *seed_paths);
void rarity_free(Rarity *rarity);

uint32_t rarity_count(const Rarity *rarity, uint32_t block, uint32_t depth);

/* What the block adds to the scores of all seed paths together. */
double rarity_block_weight(const Rarity *rarity, uint32_t block);

/* Scores all seed paths, and returns the rarity by which it did so. */
Rarity *weights_score(const BlockGraph *graph, const uint8_t *marks, const GPtrArray *seed_paths);

/* The chance of each of one point's seed paths, in their order; free with g_free(). */
double *weights_chances(const GPtrArray *seed_paths);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rarity, rarity_free)

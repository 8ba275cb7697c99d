/* How much uncovered code lies within each seed's reach, and the seed's chance of being drawn that
 * follows from it. This is the scoring of PrescientFuzz; docs/scheduling.md has the formulas. */
#pragma once

#include "core/reach/sweep.h"

/* One execution of a seed. */
typedef struct {
    int64_t id;
    GArray *path; /* sorted uint32_t: the blocks that a search starts from */
    uint64_t nanoseconds;

    /* Set by weights_score(). */
    bool scored;
    uint32_t reachable;
    uint32_t nearest;
    double score;
} SeedPath;

/* How many traces have each uncovered block within reach, at each depth. */
typedef struct Rarity Rarity;

/* `traces` is of SeedPath. It borrows nothing. */
Rarity *rarity_new(const BlockGraph *graph, const uint8_t *marks, const GPtrArray *traces);
void rarity_free(Rarity *rarity);

uint32_t rarity_count(const Rarity *rarity, uint32_t block, uint32_t depth);

/* What the block adds to the scores of all traces together. */
double rarity_block_weight(const Rarity *rarity, uint32_t block);

/* Scores all traces, and returns the rarity by which it did so. */
Rarity *weights_score(const BlockGraph *graph, const uint8_t *marks, const GPtrArray *traces);

/* The chance of each of one point's traces, in their order; free with g_free(). One that is not
 * scored yet counts with the mean score. */
double *weights_chances(const GPtrArray *traces);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rarity, rarity_free)

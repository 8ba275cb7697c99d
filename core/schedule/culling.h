/* Which of a point's seeds are worth keeping.
 *
 * A *feature* is a block, or a counter in one of AFL++'s ranges. Each feature belongs to the
 * cheapest seed that has it, which is the shortest unless that is slow. A seed to which none
 * belongs is culled. So the corpus is never larger than the number of features, and it shrinks as
 * shorter inputs are found. */
#pragma once

#include "core/store/corpus.h"

typedef struct Culling Culling;

Culling *culling_new(void);
void culling_free(Culling *culling);

/* What one execution has covered. Both are of uint32_t; `counts` may be NULL. */
typedef struct {
    const GArray *blocks;
    const GArray *counts; /* see ExecResult */
    uint64_t nanoseconds;
} Features;

/* Whether a seed with these values would get one of the features. */
bool culling_would_keep(const Culling *culling, GBytes *values, const Features *features);

/* Gives the seed the features for which it is the cheapest. It must outlive the culling. Returns
 * whether it now has any, and appends each Seed that has lost its last one to `displaced`. */
bool culling_add(Culling *culling, Seed *seed, const Features *features, GPtrArray *displaced);

/* Whether any feature belongs to the seed. */
bool culling_keeps(const Culling *culling, const Seed *seed);

/* The seeds of all other points, for one point to try. Whether two points take the same format is
 * not guessed: trying a seed costs one execution, and the point keeps it if it covers something
 * new. The seeds come from the store, so also from points that are not being fuzzed. */
#pragma once

#include "core/store/store.h"

/* It starts as zeros. */
typedef struct {
    GQueue waiting; /* of GBytes */
    int64_t last_read;
    int64_t rests_until_us;
} OtherSeeds;

void other_seeds_clear(OtherSeeds *others);

/* The bytes of the next one's largest buffer, string or file; NULL if there is none for now. */
GBytes *other_seeds_next(OtherSeeds *others, Store *store, const char *point);

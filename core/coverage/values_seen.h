/* The values that blocked comparisons see, found by running some of the seeds that come there. */
#pragma once

#include "core/coverage/blockers.h"
#include "plugins/wire/observed.h"

typedef struct {
    unsigned n_seeds;      /* that were run and came there; 0 if the side that is taken tells all */
    GStrv values;          /* some of them, or pairs as "3 vs 7": the nearest to passing first */
    unsigned n_values;     /* how many differ */
    char *range;           /* "0 to 4096", where there are many of an ordered kind; or NULL */
    char *needed;          /* for the untaken side: "== 42", "> 4096", "equal"; or NULL */
    const Block *compared; /* the blocker's own block, or that of a callee which returns the test */
} ValuesSeen;

/* What values_seen_find needs of a blocker, for use in another thread. */
typedef struct {
    uint32_t block;
    EdgeKind side;
    char *point;
    GArray *seeds;
} ValuesQuery;

/* The most queries that one run of a point's seeds answers. */
#define VALUES_QUERIES_MAX OBSERVED_SITES_MAX

/* An array of ValuesQuery, and the way to fill it. Only branches are added. */
GArray *values_queries_new(void);
void values_queries_add(GArray *queries, const Blocker *blocker);

/* Maps each query's block, as GUINT_TO_POINTER, to its ValuesSeen, or to NULL if nothing can be
 * said. It runs a host for each point, and only warns of one that cannot be run. */
GHashTable *values_seen_find(const GArray *queries, Target *target, const Config *config,
                             Store *store, Task *task, GError **error);

/* "0, 3, 7; needs == 42", with at most `limit` values. A new string. */
char *values_seen_describe(const ValuesSeen *seen, unsigned limit);

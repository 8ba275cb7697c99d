/* Some executions, apart from all others: what overlays and blockers are computed from. A set
 * borrows from its Reach until the next refresh. */
#pragma once

#include "core/coverage/internal.h"

typedef struct {
    const BlockGraph *graph;
    GPtrArray *seed_paths; /* of SeedPath */
    uint8_t *seeded_marks; /* searches stop where the seed paths have been, as the scheduler's do */
    uint8_t *marks;        /* they also stop where the host's calls have been */
    GArray *run;           /* the blocks at which `marks` stop a search */
    GArray *entries;       /* the first blocks of the points */
    SeedPath own;          /* the only one, in a set that is made of a path */
} ExecutionSet;

/* One point, or with NULL all. That of an unknown point is empty. */
ExecutionSet *execution_set_new(const Reach *reach, const char *point);

/* Only these blocks, which may be NULL. `point_coverage`, or with NULL the hosts' whole runs, tells
 * which of them are the host's. */
ExecutionSet *execution_set_new_path(const Reach *reach, const PointCoverage *point_coverage,
                                     const GArray *blocks);

void execution_set_free(ExecutionSet *executions);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExecutionSet, execution_set_free)

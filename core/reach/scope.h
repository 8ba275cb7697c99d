/* Some executions, apart from all others: what overlays and blockers are computed from. A scope
 * borrows from its Reach until the next refresh. */
#pragma once

#include "core/reach/internal.h"

typedef struct {
    const BlockGraph *graph;
    GPtrArray *traces;     /* of Trace */
    uint8_t *seeded_marks; /* searches stop where the traces have been, as the scheduler's do */
    uint8_t *marks;        /* they also stop where the host's calls have been */
    GArray *run;           /* the blocks at which `marks` stop a search */
    GArray *entries;       /* the first blocks of the points */
    Trace own;             /* the only trace of a path */
} Scope;

/* One point, or with NULL all. That of an unknown point is empty. */
Scope *scope_new(const Reach *reach, const char *point);

/* Only these blocks, which may be NULL. `territory`, or with NULL the hosts' whole runs, tells
 * which of them are the host's. */
Scope *scope_new_path(const Reach *reach, const Territory *territory, const GArray *blocks);

void scope_free(Scope *scope);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

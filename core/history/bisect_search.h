/* The search of a bisect, apart from git and builds: which commit to test next, and which can
 * still be the culprit. The same answers always lead to the same questions. */
#pragma once

#include "core/history/dag.h"

typedef struct CulpritSearch CulpritSearch;

typedef enum {
    ANSWER_UNKNOWN,
    ANSWER_CRASHES,
    ANSWER_CLEAN,
    ANSWER_UNTESTABLE,
} BisectAnswer;

typedef struct {
    bool fix;        /* look for the commit that ends the crash, not for the one that starts it */
    bool exhaustive; /* never give up on an untestable stretch */
} SearchGoal;

/* Searches `start` and its ancestors. `start` crashes; or, for a fix, it is clean, and an ancestor
 * that crashes must be answered before the first question. `dag` must outlive the search. */
CulpritSearch *search_new(const Dag *dag, uint32_t start, SearchGoal goal);
void search_free(CulpritSearch *search);

/* Takes the answer for any node. One that is no ancestor of the start is ignored. */
void search_answer(CulpritSearch *search, uint32_t node, BisectAnswer answer);

/* The node to test next, or DAG_NONE at the end. */
uint32_t search_next(CulpritSearch *search);

/* As of the last search_next, the nodes that can be the culprit: uint32_t, the highest first. That
 * one is known to be on the far side of the change. */
const GArray *search_candidates(const CulpritSearch *search);

/* Likewise: false while no ancestor of the candidates is known to be on the near side. */
bool search_is_bounded(const CulpritSearch *search);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CulpritSearch, search_free)

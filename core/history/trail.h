/* The steps of one bisect: it replays the finding at nodes of the history, each once, and turns the
 * verdicts into answers for the search. */
#pragma once

#include "core/history/bisect.h"
#include "core/history/lineage.h"
#include "core/history/presence.h"
#include "core/history/search.h"

typedef struct {
    History *history;
    const Finding *finding;
    const BisectPlan *plan;
    Task *task;
    Lineage *lineage;
    Presence *presence;
    GPtrArray *steps; /* of CommitReplay */
    GArray *answers;  /* of Answer, one for each step */
} Trail;

/* It borrows all four. */
Trail *trail_new(History *history, const Finding *finding, const BisectPlan *plan, Task *task);
void trail_free(Trail *trail);

/* ANSWER_UNKNOWN on failure. `search` tells the observer what remains, and may be NULL. */
Answer trail_test(Trail *trail, uint32_t node, const CulpritSearch *search, GError **error);

/* ANSWER_UNKNOWN for a node that was not tested. */
Answer trail_answer(const Trail *trail, uint32_t node);

/* The step at a node, or NULL. */
const CommitReplay *trail_step(const Trail *trail, uint32_t node);

/* True if the node was tested, and counts as clean only because the function does not exist. */
bool trail_lacks_function(const Trail *trail, uint32_t node);

/* See commit_name. */
char *trail_name(const Trail *trail, uint32_t node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trail, trail_free)

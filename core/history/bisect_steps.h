/* The steps of one bisect: it replays the finding at nodes of the history, each once, and turns the
 * verdicts into answers for the search. */
#pragma once

#include "core/history/bisect.h"
#include "core/history/bisect_search.h"
#include "core/history/commit_graph.h"
#include "core/history/function_presence.h"

typedef struct {
    History *history;
    const Finding *finding;
    const BisectPlan *plan;
    Task *task;
    CommitGraph *graph;
    FunctionPresence *presence;
    GPtrArray *steps; /* of CommitReplay */
    GArray *answers;  /* of BisectAnswer, one for each step */
} BisectSteps;

/* It borrows all four. */
BisectSteps *bisect_steps_new(History *history, const Finding *finding, const BisectPlan *plan,
                              Task *task);
void bisect_steps_free(BisectSteps *steps);

/* ANSWER_UNKNOWN on failure. `search` tells the observer what remains, and may be NULL. */
BisectAnswer bisect_steps_test(BisectSteps *steps, uint32_t node, const CulpritSearch *search,
                               GError **error);

/* ANSWER_UNKNOWN for a node that was not tested. */
BisectAnswer bisect_steps_answer(const BisectSteps *steps, uint32_t node);

/* The step at a node, or NULL. */
const CommitReplay *bisect_steps_at(const BisectSteps *steps, uint32_t node);

/* True if the node was tested, and counts as clean only because the function does not exist. */
bool bisect_steps_lacks_function(const BisectSteps *steps, uint32_t node);

/* See commit_name. */
char *bisect_steps_name(const BisectSteps *steps, uint32_t node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BisectSteps, bisect_steps_free)

#include "core/history/bisect_steps.h"

#include "core/history/commit.h"

BisectSteps *bisect_steps_new(History *history, const Finding *finding, const BisectPlan *plan,
                              Task *task)
{
    Repo *repo = history_repo(history);
    BisectSteps *steps = g_new(BisectSteps, 1);
    *steps = (BisectSteps){
        .history = history,
        .finding = finding,
        .plan = plan,
        .task = task,
        .graph = commit_graph_new(repo, plan->first_parent),
        .presence =
            function_presence_new(repo, finding_input_function(finding_best_input(finding))),
        .steps = g_ptr_array_new_with_free_func((GDestroyNotify)commit_replay_free),
        .answers = g_array_new(false, false, sizeof(BisectAnswer)),
    };
    return steps;
}

void bisect_steps_free(BisectSteps *steps)
{
    if (!steps)
        return;
    commit_graph_free(steps->graph);
    function_presence_free(steps->presence);
    g_ptr_array_unref(steps->steps);
    g_array_unref(steps->answers);
    g_free(steps);
}

static bool find_step(const BisectSteps *steps, uint32_t node, guint *index)
{
    for (*index = 0; *index < steps->steps->len; ++*index) {
        const CommitReplay *step = steps->steps->pdata[*index];
        if (g_str_equal(step->commit, commit_graph_hash(steps->graph, node)))
            return true;
    }
    return false;
}

const CommitReplay *bisect_steps_at(const BisectSteps *steps, uint32_t node)
{
    guint index;
    if (!find_step(steps, node, &index))
        return NULL;
    return steps->steps->pdata[index];
}

BisectAnswer bisect_steps_answer(const BisectSteps *steps, uint32_t node)
{
    guint index;
    if (find_step(steps, node, &index))
        return g_array_index(steps->answers, BisectAnswer, index);
    return ANSWER_UNKNOWN;
}

bool bisect_steps_lacks_function(const BisectSteps *steps, uint32_t node)
{
    return bisect_steps_answer(steps, node) == ANSWER_CLEAN &&
           bisect_steps_at(steps, node)->verdict == VERDICT_UNTESTABLE;
}

char *bisect_steps_name(const BisectSteps *steps, uint32_t node)
{
    return commit_name(commit_graph_hash(steps->graph, node));
}

/* `set` is NULL for all nodes. */
static bool defined_in_any(const BisectSteps *steps, const bool *set)
{
    for (uint32_t node = dag_size(commit_graph_dag(steps->graph)); node-- > 0;) {
        if ((!set || set[node]) &&
            (task_cancelled(steps->task, NULL) ||
             function_presence_in(steps->presence, commit_graph_hash(steps->graph, node))))
            return true;
    }
    return false;
}

/* A commit without the function says nothing about the crash, unless the function was yet to be
 * written, or for a fix is gone for good. The sources can tell that only if some commit's
 * text defines the function, which one that a macro defines never does.
 */
static bool is_beyond_function(const BisectSteps *steps, uint32_t node)
{
    const Dag *dag = commit_graph_dag(steps->graph);
    g_autofree bool *before = dag_ancestors(dag, node);
    g_autofree bool *after = dag_descendants(dag, node);
    bool outside = !defined_in_any(steps, before);
    if (!outside && steps->plan->fix)
        outside = !defined_in_any(steps, after);
    return outside && defined_in_any(steps, NULL);
}

/* Another crash may come before this one and hide it, so it is no answer. */
static BisectAnswer interpret(const BisectSteps *steps, uint32_t node, const CommitReplay *step)
{
    if (step->verdict == VERDICT_SAME_CRASH)
        return ANSWER_CRASHES;
    if (step->verdict == VERDICT_CLEAN)
        return ANSWER_CLEAN;
    bool may_lack_it =
        step->verdict == VERDICT_UNTESTABLE &&
        (step->obstacle == OBSTACLE_NO_FUNCTION ||
         (step->obstacle == OBSTACLE_NONE && !g_str_equal(step->commit, COMMIT_UNCOMMITTED)));
    if (may_lack_it && is_beyond_function(steps, node))
        return ANSWER_CLEAN;
    return ANSWER_UNTESTABLE;
}

static void announce(const BisectSteps *steps, uint32_t node, const CulpritSearch *search)
{
    if (!steps->plan->observer)
        return;
    BisectProgress progress = {.testing = commit_graph_hash(steps->graph, node),
                               .steps = steps->steps};
    g_autofree const char **hashes = NULL;
    if (search && search_is_bounded(search)) {
        const GArray *nodes = search_candidates(search);
        hashes = g_new0(const char *, nodes->len + 1);
        for (guint i = 0; i < nodes->len; i++)
            hashes[i] = commit_graph_hash(steps->graph, g_array_index(nodes, uint32_t, i));
        progress.candidates = hashes;
        progress.n_candidates = nodes->len;
        progress.steps_left = g_bit_storage(nodes->len - 1);
    }
    steps->plan->observer(&progress, steps->plan->data);
}

BisectAnswer bisect_steps_test(BisectSteps *steps, uint32_t node, const CulpritSearch *search,
                               GError **error)
{
    if (bisect_steps_at(steps, node))
        return bisect_steps_answer(steps, node);
    announce(steps, node, search);
    CommitReplay *step = history_replay(
        steps->history, steps->finding, commit_graph_hash(steps->graph, node),
        steps->plan->fresh ? HISTORY_IGNORE_CACHE : HISTORY_TRUST_CACHE, steps->task, error);
    if (!step)
        return ANSWER_UNKNOWN;
    BisectAnswer answer = interpret(steps, node, step);
    g_ptr_array_add(steps->steps, step);
    g_array_append_val(steps->answers, answer);
    if (task_cancelled(steps->task, error))
        return ANSWER_UNKNOWN;
    return answer;
}

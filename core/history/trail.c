#include "core/history/trail.h"

#include "core/history/commit.h"

Trail *trail_new(History *history, const Finding *finding, const BisectPlan *plan, Task *task)
{
    Repo *repo = history_repo(history);
    Trail *trail = g_new(Trail, 1);
    *trail = (Trail){
        .history = history,
        .finding = finding,
        .plan = plan,
        .task = task,
        .lineage = lineage_new(repo, plan->first_parent),
        .presence = presence_new(repo, finding_input_function(finding_best_input(finding))),
        .steps = g_ptr_array_new_with_free_func((GDestroyNotify)commit_replay_free),
        .answers = g_array_new(false, false, sizeof(Answer)),
    };
    return trail;
}

void trail_free(Trail *trail)
{
    if (!trail)
        return;
    lineage_free(trail->lineage);
    presence_free(trail->presence);
    g_ptr_array_unref(trail->steps);
    g_array_unref(trail->answers);
    g_free(trail);
}

static bool find_step(const Trail *trail, uint32_t node, guint *index)
{
    for (*index = 0; *index < trail->steps->len; ++*index) {
        const CommitReplay *step = trail->steps->pdata[*index];
        if (g_str_equal(step->commit, lineage_hash(trail->lineage, node)))
            return true;
    }
    return false;
}

const CommitReplay *trail_step(const Trail *trail, uint32_t node)
{
    guint index;
    return find_step(trail, node, &index) ? trail->steps->pdata[index] : NULL;
}

Answer trail_answer(const Trail *trail, uint32_t node)
{
    guint index;
    return find_step(trail, node, &index) ? g_array_index(trail->answers, Answer, index)
                                          : ANSWER_UNKNOWN;
}

bool trail_lacks_function(const Trail *trail, uint32_t node)
{
    return trail_answer(trail, node) == ANSWER_CLEAN &&
           trail_step(trail, node)->verdict == VERDICT_UNTESTABLE;
}

char *trail_name(const Trail *trail, uint32_t node)
{
    return commit_name(lineage_hash(trail->lineage, node));
}

/* `set` is NULL for all nodes. */
static bool defined_in_any(const Trail *trail, const bool *set)
{
    for (uint32_t node = dag_size(lineage_dag(trail->lineage)); node-- > 0;) {
        if ((!set || set[node]) &&
            (task_cancelled(trail->task, NULL) ||
             presence_in(trail->presence, lineage_hash(trail->lineage, node))))
            return true;
    }
    return false;
}

/* A commit without the function says nothing about the crash, unless the function was yet to be
 * written, or for a fix is gone for good. The text tells that only if it ever shows the function.
 */
static bool is_beyond_function(const Trail *trail, uint32_t node)
{
    const Dag *dag = lineage_dag(trail->lineage);
    g_autofree bool *before = dag_ancestors(dag, node);
    g_autofree bool *after = dag_descendants(dag, node);
    return (!defined_in_any(trail, before) ||
            (trail->plan->fix && !defined_in_any(trail, after))) &&
           defined_in_any(trail, NULL);
}

/* Another crash may come before this one and hide it, so it is no answer. */
static Answer interpret(const Trail *trail, uint32_t node, const CommitReplay *step)
{
    if (step->verdict == VERDICT_SAME_CRASH)
        return ANSWER_CRASHES;
    if (step->verdict == VERDICT_CLEAN)
        return ANSWER_CLEAN;
    bool may_lack_it =
        step->verdict == VERDICT_UNTESTABLE &&
        (step->obstacle == OBSTACLE_NO_FUNCTION ||
         (step->obstacle == OBSTACLE_NONE && !g_str_equal(step->commit, COMMIT_UNCOMMITTED)));
    return may_lack_it && is_beyond_function(trail, node) ? ANSWER_CLEAN : ANSWER_UNTESTABLE;
}

static void announce(const Trail *trail, uint32_t node, const CulpritSearch *search)
{
    if (!trail->plan->observer)
        return;
    const GArray *nodes = search && search_is_bounded(search) ? search_candidates(search) : NULL;
    g_autofree const char **hashes = nodes ? g_new0(const char *, nodes->len + 1) : NULL;
    for (guint i = 0; nodes && i < nodes->len; i++)
        hashes[i] = lineage_hash(trail->lineage, g_array_index(nodes, uint32_t, i));
    BisectProgress progress = {lineage_hash(trail->lineage, node), trail->steps, hashes,
                               nodes ? nodes->len : 0, nodes ? g_bit_storage(nodes->len - 1) : 0};
    trail->plan->observer(&progress, trail->plan->data);
}

Answer trail_test(Trail *trail, uint32_t node, const CulpritSearch *search, GError **error)
{
    if (trail_step(trail, node))
        return trail_answer(trail, node);
    announce(trail, node, search);
    CommitReplay *step = history_replay(
        trail->history, trail->finding, lineage_hash(trail->lineage, node),
        trail->plan->fresh ? HISTORY_IGNORE_CACHE : HISTORY_TRUST_CACHE, trail->task, error);
    if (!step)
        return ANSWER_UNKNOWN;
    Answer answer = interpret(trail, node, step);
    g_ptr_array_add(trail->steps, step);
    g_array_append_val(trail->answers, answer);
    return task_cancelled(trail->task, error) ? ANSWER_UNKNOWN : answer;
}

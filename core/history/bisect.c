#include "core/history/bisect.h"

#include "core/history/ends.h"

static uint32_t node_at(const GArray *nodes, guint index)
{
    return g_array_index(nodes, uint32_t, index);
}

static CulpritSearch *narrow(Trail *trail, uint32_t start, GError **error)
{
    g_autoptr(CulpritSearch) search =
        search_new(lineage_dag(trail->lineage), start,
                   (SearchGoal){trail->plan->fix, trail->plan->exhaustive});
    for (guint i = 0; i < trail->steps->len; i++) {
        const CommitReplay *step = trail->steps->pdata[i];
        search_answer(search, lineage_find(trail->lineage, step->commit),
                      g_array_index(trail->answers, Answer, i));
    }
    for (uint32_t node; (node = search_next(search)) != DAG_NONE;) {
        Answer answer = trail_test(trail, node, search, error);
        if (!answer)
            return NULL;
        search_answer(search, node, answer);
    }
    return g_steal_pointer(&search);
}

static bool moves_function(const Trail *trail, uint32_t culprit)
{
    const Dag *dag = lineage_dag(trail->lineage);
    if (trail->plan->fix)
        return trail_lacks_function(trail, culprit);
    for (uint32_t i = 0; i < dag_n_parents(dag, culprit); i++) {
        if (!trail_lacks_function(trail, dag_parent(dag, culprit, i)))
            return false;
    }
    return true;
}

static void describe_culprit(GString *text, const Trail *trail, uint32_t culprit,
                             const Bisection *bisection)
{
    bool fix = trail->plan->fix;
    g_autofree char *name = trail_name(trail, culprit);
    if (bisection->result == BISECT_UNCOMMITTED)
        g_string_append(text, fix ? "The crash is fixed only by uncommitted changes."
                                  : "The crash exists only in uncommitted changes.");
    else
        g_string_append_printf(text, "%s %s the crash.", name, fix ? "fixed" : "introduced");
    if (bisection->moves_function)
        g_string_append_printf(text, "\n%s %s the function %s, so nothing %s can be tested.",
                               bisection->result == BISECT_UNCOMMITTED ? "That change" : "It",
                               fix ? "removes" : "adds", finding_best_input(trail->finding)->point,
                               fix ? "from there on" : "earlier");
}

/* Why the candidates could not be told apart. */
static void describe_obstacles(GString *text, const Trail *trail, const GArray *candidates)
{
    const CommitReplay *example = NULL;
    unsigned tried = 0;
    for (guint i = 1; i < candidates->len; i++) {
        const CommitReplay *step = trail_step(trail, node_at(candidates, i));
        tried += step != NULL;
        if (step && step->verdict != VERDICT_CLEAN && !example)
            example = step;
    }
    if (example && example->verdict == VERDICT_OTHER_CRASH)
        g_string_append_printf(text, "\nBefore it, another crash is in the way: %s.",
                               example->reason);
    else if (example)
        g_string_append_printf(
            text,
            "\nBefore it, commits are untestable: %s.\nA [revisions] section in " CONFIG_FILE_NAME
            " can give them other commands.",
            example->reason);
    if (tried + 1 < candidates->len)
        g_string_append_printf(text, "\n%u of them were not tried; --exhaustive tries all.",
                               candidates->len - 1 - tried);
}

static char *summarize(const Trail *trail, const GArray *candidates, const Bisection *bisection)
{
    GString *text = g_string_new(NULL);
    g_autofree char *name = trail_name(trail, node_at(candidates, 0));
    bool shallow = repo_is_shallow(history_repo(trail->history));
    if (bisection->result == BISECT_RANGE)
        g_string_append_printf(text, "One of %u commits %s the crash, %s at the latest.",
                               candidates->len, trail->plan->fix ? "fixed" : "introduced", name);
    else if (bisection->result == BISECT_AT_LEAST_SINCE)
        g_string_append_printf(text, "The crash has been there at least since %s%s.", name,
                               candidates->len == 1 ? ", the oldest commit" : "");
    else
        describe_culprit(text, trail, node_at(candidates, 0), bisection);
    describe_obstacles(text, trail, candidates);
    uint32_t oldest = node_at(candidates, candidates->len - 1);
    if (shallow && dag_n_parents(lineage_dag(trail->lineage), oldest) == 0)
        g_string_append(text, "\nThis is a shallow clone: `git fetch --unshallow` gets the earlier "
                              "commits.");
    return g_string_free(text, false);
}

static BisectResult classify(const Trail *trail, const CulpritSearch *search)
{
    const GArray *candidates = search_candidates(search);
    if (!search_is_bounded(search))
        return BISECT_AT_LEAST_SINCE;
    if (candidates->len > 1)
        return BISECT_RANGE;
    return g_str_equal(lineage_hash(trail->lineage, node_at(candidates, 0)), COMMIT_UNCOMMITTED)
               ? BISECT_UNCOMMITTED
               : BISECT_COMMIT;
}

static Bisection *conclude(const Trail *trail, const CulpritSearch *search)
{
    const GArray *candidates = search_candidates(search);
    Bisection *bisection = g_new0(Bisection, 1);
    bisection->result = classify(trail, search);
    bisection->steps = g_ptr_array_ref(trail->steps);
    bisection->candidates = g_new0(char *, candidates->len + 1);
    for (guint i = 0; i < candidates->len; i++)
        bisection->candidates[i] = g_strdup(lineage_hash(trail->lineage, node_at(candidates, i)));
    if (bisection->result != BISECT_RANGE)
        bisection->commit = g_strdup(bisection->candidates[0]);
    if (bisection->result == BISECT_COMMIT || bisection->result == BISECT_UNCOMMITTED)
        bisection->moves_function = moves_function(trail, node_at(candidates, 0));
    bisection->summary = summarize(trail, candidates, bisection);
    return bisection;
}

Bisection *bisect_run(History *history, const Finding *finding, const BisectPlan *plan, Task *task,
                      GError **error)
{
    if (repo_is_shallow(history_repo(history)))
        task_report(task, TASK_WARNING,
                    "this is a shallow clone, so only the commits that it has are searched; `git "
                    "fetch --unshallow` gets the rest");
    g_autoptr(Trail) trail = trail_new(history, finding, plan, task);
    uint32_t start = ends_find(trail, error);
    g_autoptr(CulpritSearch) search = start == DAG_NONE ? NULL : narrow(trail, start, error);
    return search ? conclude(trail, search) : NULL;
}

void bisection_free(Bisection *bisection)
{
    if (!bisection)
        return;
    g_free(bisection->commit);
    g_strfreev(bisection->candidates);
    g_ptr_array_unref(bisection->steps);
    g_free(bisection->summary);
    g_free(bisection);
}

const char *bisect_result_name(BisectResult result)
{
    static const char *const names[] = {
        [BISECT_COMMIT] = "commit",
        [BISECT_RANGE] = "range",
        [BISECT_AT_LEAST_SINCE] = "at-least-since",
        [BISECT_UNCOMMITTED] = "uncommitted",
    };
    return names[result];
}

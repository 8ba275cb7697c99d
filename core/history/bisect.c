/* A bisect has three parts, which all run in the caller's thread:
 *
 * - bisect_ends.c finds a commit to start from, and checks the ends that the user gave;
 * - bisect_search.c chooses the next commit to test, and knows nothing of git or builds;
 * - bisect_steps.c builds that commit, replays the finding, and turns the verdict into an
 *   answer.
 *
 * This file runs the loop between the last two, and puts the result into words. */
#include "core/history/bisect.h"

#include "core/history/bisect_ends.h"

static uint32_t node_at(const GArray *nodes, guint index)
{
    return g_array_index(nodes, uint32_t, index);
}

static CulpritSearch *run_search(BisectSteps *steps, uint32_t start, GError **error)
{
    g_autoptr(CulpritSearch) search =
        search_new(commit_graph_dag(steps->graph), start,
                   (SearchGoal){steps->plan->fix, steps->plan->exhaustive});
    for (guint i = 0; i < steps->steps->len; i++) {
        const CommitReplay *step = steps->steps->pdata[i];
        search_answer(search, commit_graph_find(steps->graph, step->commit),
                      g_array_index(steps->answers, BisectAnswer, i));
    }
    for (uint32_t node; (node = search_next(search)) != DAG_NONE;) {
        BisectAnswer answer = bisect_steps_test(steps, node, search, error);
        if (!answer)
            return NULL;
        search_answer(search, node, answer);
    }
    return g_steal_pointer(&search);
}

static bool moves_function(const BisectSteps *steps, uint32_t culprit)
{
    const Dag *dag = commit_graph_dag(steps->graph);
    if (steps->plan->fix)
        return bisect_steps_lacks_function(steps, culprit);
    for (uint32_t i = 0; i < dag_n_parents(dag, culprit); i++) {
        if (!bisect_steps_lacks_function(steps, dag_parent(dag, culprit, i)))
            return false;
    }
    return true;
}

static void describe_culprit(GString *text, const BisectSteps *steps, uint32_t culprit,
                             const Bisection *bisection)
{
    bool fix = steps->plan->fix;
    g_autofree char *name = bisect_steps_name(steps, culprit);
    bool uncommitted = bisection->result == BISECT_UNCOMMITTED;
    if (uncommitted && fix)
        g_string_append(text, "The crash is fixed only by uncommitted changes.");
    else if (uncommitted)
        g_string_append(text, "The crash exists only in uncommitted changes.");
    else
        g_string_append_printf(text, "%s %s the crash.", name, fix ? "fixed" : "introduced");
    if (!bisection->moves_function)
        return;

    const char *subject = uncommitted ? "That change" : "It";
    const char *function = finding_best_input(steps->finding)->point;
    if (fix)
        g_string_append_printf(
            text, "\n%s removes the function %s, so nothing from there on can be tested.", subject,
            function);
    else
        g_string_append_printf(text, "\n%s adds the function %s, so nothing earlier can be tested.",
                               subject, function);
}

/* Why the candidates could not be told apart. */
static void describe_obstacles(GString *text, const BisectSteps *steps, const GArray *candidates)
{
    const CommitReplay *example = NULL;
    unsigned tried = 0;
    for (guint i = 1; i < candidates->len; i++) {
        const CommitReplay *step = bisect_steps_at(steps, node_at(candidates, i));
        if (!step)
            continue;
        tried++;
        if (step->verdict != VERDICT_CLEAN && !example)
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

static char *summarize(const BisectSteps *steps, const GArray *candidates,
                       const Bisection *bisection)
{
    GString *text = g_string_new(NULL);
    g_autofree char *name = bisect_steps_name(steps, node_at(candidates, 0));
    bool shallow = repo_is_shallow(history_repo(steps->history));
    if (bisection->result == BISECT_RANGE)
        g_string_append_printf(text, "One of %u commits %s the crash, %s at the latest.",
                               candidates->len, steps->plan->fix ? "fixed" : "introduced", name);
    else if (bisection->result == BISECT_AT_LEAST_SINCE)
        g_string_append_printf(text, "The crash has been there at least since %s%s.", name,
                               candidates->len == 1 ? ", the oldest commit" : "");
    else
        describe_culprit(text, steps, node_at(candidates, 0), bisection);
    describe_obstacles(text, steps, candidates);
    uint32_t oldest = node_at(candidates, candidates->len - 1);
    if (shallow && dag_n_parents(commit_graph_dag(steps->graph), oldest) == 0)
        g_string_append(text, "\nThis is a shallow clone: `git fetch --unshallow` gets the earlier "
                              "commits.");
    return g_string_free(text, false);
}

static BisectResult classify(const BisectSteps *steps, const CulpritSearch *search)
{
    const GArray *candidates = search_candidates(search);
    if (!search_is_bounded(search))
        return BISECT_AT_LEAST_SINCE;
    if (candidates->len > 1)
        return BISECT_RANGE;
    if (g_str_equal(commit_graph_hash(steps->graph, node_at(candidates, 0)), COMMIT_UNCOMMITTED))
        return BISECT_UNCOMMITTED;
    return BISECT_COMMIT;
}

static Bisection *make_result(const BisectSteps *steps, const CulpritSearch *search)
{
    const GArray *candidates = search_candidates(search);
    Bisection *bisection = g_new0(Bisection, 1);
    bisection->result = classify(steps, search);
    bisection->steps = g_ptr_array_ref(steps->steps);
    bisection->candidates = g_new0(char *, candidates->len + 1);
    for (guint i = 0; i < candidates->len; i++)
        bisection->candidates[i] =
            g_strdup(commit_graph_hash(steps->graph, node_at(candidates, i)));
    if (bisection->result != BISECT_RANGE)
        bisection->commit = g_strdup(bisection->candidates[0]);
    if (bisection->result == BISECT_COMMIT || bisection->result == BISECT_UNCOMMITTED)
        bisection->moves_function = moves_function(steps, node_at(candidates, 0));
    bisection->summary = summarize(steps, candidates, bisection);
    return bisection;
}

Bisection *bisect_run(History *history, const Finding *finding, const BisectPlan *plan, Task *task,
                      GError **error)
{
    if (repo_is_shallow(history_repo(history)))
        task_report(task, TASK_WARNING,
                    "this is a shallow clone, so only the commits that it has are searched; `git "
                    "fetch --unshallow` gets the rest");
    g_autoptr(BisectSteps) steps = bisect_steps_new(history, finding, plan, task);
    uint32_t start = bisect_find_start(steps, error);
    g_autoptr(CulpritSearch) search = NULL;
    if (start != DAG_NONE)
        search = run_search(steps, start, error);
    if (!search)
        return NULL;
    return make_result(steps, search);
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

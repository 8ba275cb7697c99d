/* The search needs a commit on the far side of the change: one that crashes, or for a fix one
 * that is clean and descends from one that crashes. Where the user names none, the cheap guesses
 * come first: HEAD, the working tree, the commit at which the finding was made, cached verdicts
 * and, for a fix, the newest branches. Only then is the history sampled. */
#include "core/history/bisect_ends.h"

#include "core/base/error.h"
#include "core/history/commit.h"

/* How many commits are sampled for a crash that the newest does not have; how many branches are
 * tried for a fix that it does not have; and how many commits just before an untestable one. */
#define MAX_SAMPLES 32
#define MAX_BRANCHES 4
#define MAX_NEAREST 2

/* Each is a node, or DAG_NONE. */
typedef struct {
    uint32_t head;
    uint32_t working; /* if it differs from HEAD */
    uint32_t good;
    uint32_t bad;
} Ends;

static GArray *nodes_new(void)
{
    return g_array_new(false, false, sizeof(uint32_t));
}

static void nodes_add(GArray *nodes, uint32_t node)
{
    if (node != DAG_NONE)
        g_array_append_val(nodes, node);
}

static bool is_ancestor(const BisectSteps *steps, uint32_t older, uint32_t newer)
{
    return dag_merge_base(commit_graph_dag(steps->graph), older, newer) == older;
}

static bool add_end(BisectSteps *steps, const char *revision, uint32_t *node, GError **error)
{
    *node = DAG_NONE;
    if (!revision)
        return true;
    *node = commit_graph_add_revision(steps->graph, revision, steps->task, error);
    return *node != DAG_NONE;
}

static bool load_ends(BisectSteps *steps, Ends *ends, GError **error)
{
    if (!add_end(steps, "HEAD", &ends->head, error) ||
        !add_end(steps, steps->plan->good, &ends->good, error) ||
        !add_end(steps, steps->plan->bad, &ends->bad, error))
        return false;
    if (repo_is_dirty(history_repo(steps->history)))
        ends->working = commit_graph_add(steps->graph, COMMIT_UNCOMMITTED, NULL, NULL);
    else
        ends->working = DAG_NONE;
    return true;
}

static bool check_order(const BisectSteps *steps, const Ends *ends, GError **error)
{
    if (ends->good == DAG_NONE || ends->bad == DAG_NONE)
        return true;
    if (ends->good == ends->bad)
        return error_set(error, VIVO_ERROR_USAGE, "--good and --bad are the same commit");
    if (steps->plan->fix && is_ancestor(steps, ends->good, ends->bad))
        return error_set(
            error, VIVO_ERROR_USAGE,
            "--good comes before --bad; with --fix, --bad is the older revision, which "
            "crashes, and --good the newer one");
    if (!steps->plan->fix && is_ancestor(steps, ends->bad, ends->good))
        return error_set(error, VIVO_ERROR_USAGE,
                         "--bad comes before --good; swap them, or add --fix to find the commit "
                         "that fixed the crash");
    return true;
}

/* An end that cannot be tested is stepped over: the search finds another. */
static bool check_end(BisectSteps *steps, uint32_t node, BisectAnswer expected, GError **error)
{
    if (node == DAG_NONE)
        return true;
    BisectAnswer answer = bisect_steps_test(steps, node, NULL, error);
    if (answer == ANSWER_UNKNOWN)
        return false;
    if (answer == expected)
        return true;
    bool is_bad = expected == ANSWER_CRASHES;
    const CommitReplay *step = bisect_steps_at(steps, node);
    const char *option = "--good", *revision = steps->plan->good;
    if (is_bad) {
        option = "--bad";
        revision = steps->plan->bad;
    }
    g_autofree char *fact = g_strdup_printf("%s %s is %s: %s", option, revision,
                                            verdict_name(step->verdict), step->reason);
    if (answer != ANSWER_UNTESTABLE)
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s\nname a revision %s this crash, or leave the option out", fact,
                         is_bad ? "with" : "without");
    task_report(steps->task, TASK_WARNING, "%s; looking for another", fact);
    return true;
}

/* Tests nodes in turn until one gives `wanted`. `found` stays if none does. */
static bool find_first(BisectSteps *steps, const GArray *nodes, BisectAnswer wanted,
                       uint32_t *found, GError **error)
{
    for (guint i = 0; *found == DAG_NONE && i < nodes->len; i++) {
        BisectAnswer answer =
            bisect_steps_test(steps, g_array_index(nodes, uint32_t, i), NULL, error);
        if (!answer)
            return false;
        if (answer == wanted)
            *found = g_array_index(nodes, uint32_t, i);
    }
    return true;
}

/* Where the finding was made, and then where it is known to crash. */
static void add_hints(const BisectSteps *steps, const bool *allowed, GArray *nodes)
{
    g_autofree char *then = repo_head_at(history_repo(steps->history), steps->finding->first_seen);
    uint32_t found_at = commit_graph_find(steps->graph, then);
    if (found_at != DAG_NONE && allowed[found_at])
        nodes_add(nodes, found_at);
    g_autoptr(GHashTable) known = history_known(steps->history, steps->finding, NULL);
    for (uint32_t node = dag_size(commit_graph_dag(steps->graph)); known && node-- > 0;) {
        const CommitReplay *replay =
            g_hash_table_lookup(known, commit_graph_hash(steps->graph, node));
        if (allowed[node] && replay && replay->verdict == VERDICT_SAME_CRASH)
            nodes_add(nodes, node);
    }
}

/* From one end in growing strides, and then ever finer, over those that have the function. */
static void add_samples(const BisectSteps *steps, const bool *allowed, bool forward, GArray *nodes)
{
    g_autoptr(GArray) all = nodes_new();
    g_autoptr(GArray) likely = nodes_new();
    uint32_t size = dag_size(commit_graph_dag(steps->graph));
    for (uint32_t i = 0; i < size && !task_cancelled(steps->task, NULL); i++) {
        uint32_t node = forward ? i : size - 1 - i;
        if (allowed[node])
            nodes_add(all, node);
        if (allowed[node] &&
            function_presence_in(steps->presence, commit_graph_hash(steps->graph, node)))
            nodes_add(likely, node);
    }
    const GArray *pool = likely->len ? likely : all;
    for (uint64_t stride = 1; stride < pool->len; stride *= 4)
        nodes_add(nodes, g_array_index(pool, uint32_t, stride));
    uint64_t limit = MAX_SAMPLES;
    if (steps->plan->exhaustive)
        limit = 2 * (uint64_t)pool->len;
    for (uint64_t parts = 2; pool->len && parts <= limit; parts *= 2) {
        for (uint64_t part = 1; part < parts; part += 2)
            nodes_add(nodes, g_array_index(pool, uint32_t, pool->len * part / parts));
    }
}

/* Made to end a message; empty if all steps could be tested. */
static char *describe_untestable(const BisectSteps *steps)
{
    for (guint i = 0; i < steps->steps->len; i++) {
        const CommitReplay *step = steps->steps->pdata[i];
        g_autofree char *name = commit_name(step->commit);
        if (step->verdict == VERDICT_UNTESTABLE)
            return g_strdup_printf(
                "\n%s is untestable: %s\na [revisions] section in " CONFIG_FILE_NAME
                " can give such commits other commands",
                name, step->reason);
    }
    return g_strdup("");
}

static void explain_no_crash(const BisectSteps *steps, GError **error)
{
    g_autofree char *obstacle = describe_untestable(steps);
    error_set(error, VIVO_ERROR_USAGE,
              "the crash shows at none of the %u revisions that were tried; name one that has it "
              "with --bad, or try all with --exhaustive%s",
              steps->steps->len, obstacle);
}

/* A crash among the ancestors of `newest` that are not ancestors of `clean`. */
static uint32_t find_crash(BisectSteps *steps, uint32_t newest, uint32_t clean, GError **error)
{
    g_autofree bool *allowed = dag_range(commit_graph_dag(steps->graph), clean, newest);
    g_autoptr(GArray) nodes = nodes_new();
    uint32_t found = DAG_NONE;
    add_hints(steps, allowed, nodes);
    if (!find_first(steps, nodes, ANSWER_CRASHES, &found, error))
        return DAG_NONE;
    if (found == DAG_NONE)
        add_samples(steps, allowed, false, nodes);
    if (find_first(steps, nodes, ANSWER_CRASHES, &found, error) && found == DAG_NONE)
        explain_no_crash(steps, error);
    return found;
}

/* An old end on another branch says nothing about this branch, so their merge base is tested. */
static BisectAnswer test_merge_base(BisectSteps *steps, uint32_t old, uint32_t start,
                                    GError **error)
{
    uint32_t base = DAG_NONE;
    if (old != DAG_NONE)
        base = dag_merge_base(commit_graph_dag(steps->graph), old, start);
    if (base == DAG_NONE)
        return ANSWER_UNTESTABLE;
    return bisect_steps_test(steps, base, NULL, error);
}

/* In place of a bad end that cannot be tested: a crash before it, or else at HEAD if that is
 * later, since the crash may have come while nothing could be built. */
static uint32_t find_crash_around(BisectSteps *steps, const Ends *ends, GError **error)
{
    g_autoptr(GError) failure = NULL;
    uint32_t found = find_crash(steps, ends->bad, ends->good, &failure);
    if (found != DAG_NONE)
        return found;
    if (failure->code == VIVO_ERROR_USAGE && is_ancestor(steps, ends->bad, ends->head)) {
        BisectAnswer answer = bisect_steps_test(steps, ends->head, NULL, error);
        if (answer == ANSWER_UNKNOWN)
            return DAG_NONE;
        if (answer == ANSWER_CRASHES)
            return ends->head;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return DAG_NONE;
}

static uint32_t find_for_introduction(BisectSteps *steps, const Ends *ends, GError **error)
{
    g_autoptr(GArray) newest = nodes_new();
    nodes_add(newest, ends->head);
    nodes_add(newest, ends->working);
    uint32_t start = ends->bad;
    if (!find_first(steps, newest, ANSWER_CRASHES, &start, error))
        return DAG_NONE;
    if (start == DAG_NONE)
        start = find_crash(steps, ends->head, ends->good, error);
    else if (bisect_steps_answer(steps, start) == ANSWER_UNTESTABLE)
        start = find_crash_around(steps, ends, error);
    if (start == DAG_NONE || !test_merge_base(steps, ends->good, start, error))
        return DAG_NONE;
    return start;
}

/* Where a fix may be: HEAD and the working tree, then the branches that are ahead of `crashing`,
 * then those that parted from it. */
static GArray *list_newest(BisectSteps *steps, const Ends *ends, uint32_t crashing, GError **error)
{
    g_autoptr(GArray) tips = commit_graph_add_branches(steps->graph, steps->task, error);
    if (!tips)
        return NULL;
    g_autofree bool *behind = dag_ancestors(commit_graph_dag(steps->graph), crashing);
    g_autofree bool *ahead = dag_descendants(commit_graph_dag(steps->graph), crashing);
    GArray *nodes = nodes_new();
    nodes_add(nodes, ends->head);
    nodes_add(nodes, ends->working);
    guint limit = nodes->len + MAX_BRANCHES;
    for (int parted = 0; parted <= 1; parted++) {
        for (guint i = 0; i < tips->len && nodes->len < limit; i++) {
            uint32_t tip = g_array_index(tips, uint32_t, i);
            if (tip != ends->head && !behind[tip] && ahead[tip] != parted)
                nodes_add(nodes, tip);
        }
    }
    return nodes;
}

static void explain_no_fix(const BisectSteps *steps, GError **error)
{
    g_autofree char *obstacle = describe_untestable(steps);
    error_set(error, VIVO_ERROR_USAGE,
              "%s: neither HEAD nor a recent branch has gone from this crash to none; fetch the "
              "fix, or name a revision that has it with --good%s",
              *obstacle ? "no fix was found" : "it is not fixed", obstacle);
}

/* The newest that have not been tested: a build is often broken for a commit or two. */
static void add_nearest(const BisectSteps *steps, const bool *allowed, GArray *nodes)
{
    guint limit = nodes->len + MAX_NEAREST;
    for (uint32_t node = dag_size(commit_graph_dag(steps->graph)); node-- > 0;) {
        if (allowed[node] && !bisect_steps_at(steps, node) && nodes->len < limit)
            nodes_add(nodes, node);
    }
}

/* The newest commits may be too far from the finding to be tested, and yet a fix lie on the way. */
static uint32_t find_fixed_before(BisectSteps *steps, const GArray *newest, uint32_t crashing,
                                  GError **error)
{
    const Dag *dag = commit_graph_dag(steps->graph);
    if (bisect_steps_answer(steps, crashing) != ANSWER_CRASHES)
        crashing = find_crash(steps, crashing, DAG_NONE, error);
    if (crashing == DAG_NONE)
        return DAG_NONE;
    g_autofree bool *later = dag_descendants(dag, crashing);
    g_autofree bool *allowed = dag_set_new(dag);
    for (guint i = 0; i < newest->len; i++) {
        uint32_t node = g_array_index(newest, uint32_t, i);
        allowed[node] = bisect_steps_answer(steps, node) == ANSWER_UNTESTABLE;
    }
    dag_add_ancestors(dag, allowed);
    for (uint32_t node = 0; node < dag_size(dag); node++)
        allowed[node] &= later[node];
    g_autoptr(GArray) nodes = nodes_new();
    uint32_t found = DAG_NONE;
    add_nearest(steps, allowed, nodes);
    add_samples(steps, allowed, true, nodes);
    if (find_first(steps, nodes, ANSWER_CLEAN, &found, error) && found == DAG_NONE)
        explain_no_fix(steps, error);
    return found;
}

/* A branch that parted before the bug came is clean without a fix. */
static uint32_t find_fixed(BisectSteps *steps, const Ends *ends, GError **error)
{
    uint32_t crashing = ends->bad == DAG_NONE ? ends->head : ends->bad;
    g_autoptr(GArray) newest = list_newest(steps, ends, crashing, error);
    for (guint i = 0; newest && i < newest->len; i++) {
        uint32_t node = g_array_index(newest, uint32_t, i);
        BisectAnswer answer = bisect_steps_test(steps, node, NULL, error);
        BisectAnswer fork = ANSWER_CRASHES;
        if (answer == ANSWER_CLEAN && !is_ancestor(steps, crashing, node))
            fork = test_merge_base(steps, crashing, node, error);
        if (!answer || !fork)
            return DAG_NONE;
        if (answer == ANSWER_CLEAN && fork == ANSWER_CRASHES)
            return node;
    }
    if (!newest)
        return DAG_NONE;
    return find_fixed_before(steps, newest, crashing, error);
}

/* In place of a good end that cannot be tested: a clean commit before it, or else wherever one
 * would have been looked for without it. */
static uint32_t find_fixed_around(BisectSteps *steps, const Ends *ends, GError **error)
{
    uint32_t crashing = ends->bad;
    if (crashing == DAG_NONE)
        crashing = is_ancestor(steps, ends->head, ends->good) ? ends->head : ends->good;
    g_autoptr(GArray) newest = nodes_new();
    nodes_add(newest, ends->good);
    g_autoptr(GError) failure = NULL;
    uint32_t found = find_fixed_before(steps, newest, crashing, &failure);
    if (found != DAG_NONE)
        return found;
    if (failure->code == VIVO_ERROR_USAGE)
        return find_fixed(steps, ends, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return DAG_NONE;
}

static bool follows_crash(const BisectSteps *steps, uint32_t node)
{
    for (guint i = 0; i < steps->steps->len; i++) {
        const CommitReplay *step = steps->steps->pdata[i];
        if (step->verdict == VERDICT_SAME_CRASH &&
            is_ancestor(steps, commit_graph_find(steps->graph, step->commit), node))
            return true;
    }
    return false;
}

static uint32_t find_for_fix(BisectSteps *steps, const Ends *ends, GError **error)
{
    uint32_t start = ends->good;
    if (ends->good == DAG_NONE)
        start = find_fixed(steps, ends, error);
    else if (bisect_steps_answer(steps, ends->good) == ANSWER_UNTESTABLE)
        start = find_fixed_around(steps, ends, error);
    if (start == DAG_NONE || !test_merge_base(steps, ends->bad, start, error))
        return DAG_NONE;
    if (follows_crash(steps, start) || find_crash(steps, start, DAG_NONE, error) != DAG_NONE)
        return start;
    return DAG_NONE;
}

uint32_t bisect_find_start(BisectSteps *steps, GError **error)
{
    Ends ends;
    if (!load_ends(steps, &ends, error) || !check_order(steps, &ends, error) ||
        !check_end(steps, ends.bad, ANSWER_CRASHES, error) ||
        !check_end(steps, ends.good, ANSWER_CLEAN, error))
        return DAG_NONE;
    if (steps->plan->fix)
        return find_for_fix(steps, &ends, error);
    return find_for_introduction(steps, &ends, error);
}

/* The search for the commit at which a history changes from one behaviour to the other.
 *
 * Nodes are "old" before the culprit and "new" from it on. When the search is for the commit
 * that introduced a crash, old means clean; when it is for a fix, old means crashing. The lowest
 * node known to be new is the tip. The candidates are the ancestors of the tip that are not
 * ancestors of an old node. They are computed afresh from all answers before each question, so
 * answers may come in any order.
 *
 * search_next asks the first of these questions that applies:
 *
 * 1. For a fix: a clean side branch either holds the fix or forked before the bug came, so the
 * commit at which it forked is tested.
 * 2. While no old node is known, it steps back along first parents, four times as far each time.
 * 3. It tests the candidate that splits the candidates most evenly. Commits that cannot be
 * tested come in stretches, so it keeps away from those that it has met. When only such
 * stretches remain, it gives up after MAX_MISSES tries, and the result is a range.
 * 4. It tests the parents of the tip whose state was only inferred. */
#include "core/history/bisect_search.h"

/* How many commits inside untestable stretches are tried in vain before the range is the answer. */
#define MAX_MISSES 16

#define FAR (UINT32_MAX / 2)

struct CulpritSearch {
    const Dag *dag;
    SearchGoal goal;
    bool *in_scope;
    BisectAnswer *answers;
    unsigned n_answers;
    bool guessing; /* the last question lay inside an untestable stretch */
    unsigned misses;

    uint32_t tip;
    bool *is_candidate;
    GArray *candidates;
    bool bounded;
};

CulpritSearch *search_new(const Dag *dag, uint32_t start, SearchGoal goal)
{
    CulpritSearch *search = g_new0(CulpritSearch, 1);
    search->dag = dag;
    search->goal = goal;
    search->in_scope = dag_ancestors(dag, start);
    search->answers = g_new0(BisectAnswer, dag_size(dag));
    search->tip = start;
    search->candidates = g_array_new(false, false, sizeof(uint32_t));
    search_answer(search, start, goal.fix ? ANSWER_CLEAN : ANSWER_CRASHES);
    return search;
}

void search_free(CulpritSearch *search)
{
    if (!search)
        return;
    g_free(search->in_scope);
    g_free(search->answers);
    g_free(search->is_candidate);
    g_array_unref(search->candidates);
    g_free(search);
}

void search_answer(CulpritSearch *search, uint32_t node, BisectAnswer answer)
{
    if (!search->in_scope[node] || search->answers[node] || !answer)
        return;
    search->answers[node] = answer;
    search->n_answers++;
    if (answer != ANSWER_UNTESTABLE)
        search->misses = 0;
    else if (search->guessing)
        search->misses++;
}

const GArray *search_candidates(const CulpritSearch *search)
{
    return search->candidates;
}

bool search_is_bounded(const CulpritSearch *search)
{
    return search->bounded;
}

static uint32_t candidate_at(const CulpritSearch *search, uint32_t index)
{
    return g_array_index(search->candidates, uint32_t, index);
}

/* Clean means fixed only after a crash: a branch may have forked before the bug came. */
static void find_tip(CulpritSearch *search)
{
    g_autofree bool *crashed = dag_set_new(search->dag);
    for (uint32_t node = 0; node < search->tip; node++)
        crashed[node] = search->answers[node] == ANSWER_CRASHES;
    dag_add_descendants(search->dag, crashed);
    BisectAnswer wanted = search->goal.fix ? ANSWER_CLEAN : ANSWER_CRASHES;
    for (uint32_t node = 0; node < search->tip; node++) {
        if (crashed[node] && search->answers[node] == wanted)
            search->tip = node;
    }
}

/* With their ancestors. An old node after the tip belongs to another change, and says nothing. */
static bool *find_old(const CulpritSearch *search)
{
    BisectAnswer wanted = search->goal.fix ? ANSWER_CRASHES : ANSWER_CLEAN;
    bool *old = dag_descendants(search->dag, search->tip);
    for (uint32_t node = 0; node < dag_size(search->dag); node++)
        old[node] = !old[node] && search->answers[node] == wanted;
    dag_add_ancestors(search->dag, old);
    return old;
}

/* A clean candidate with no known crash before it either holds the fix or never had the bug. The
 * commits at which its branch forked tell which. Returns one of them that is still to be tested. */
static uint32_t check_clean_branch(CulpritSearch *search, const bool *old, uint32_t clean)
{
    g_autofree bool *branch = dag_ancestors(search->dag, clean);
    g_autofree bool *hidden = dag_set_new(search->dag);
    bool never_had_it = true;
    for (uint32_t node = clean; node-- > 0;) {
        if (!branch[node] || !old[node])
            continue;
        if (!hidden[node] && !search->answers[node])
            return node;
        never_had_it &= hidden[node] || search->answers[node] == ANSWER_CLEAN;
        for (uint32_t i = 0; i < dag_n_parents(search->dag, node); i++)
            hidden[dag_parent(search->dag, node, i)] = true;
    }
    for (uint32_t node = 0; never_had_it && node <= clean; node++)
        search->is_candidate[node] &= !branch[node];
    return DAG_NONE;
}

/* Returns a node that must be tested before the candidates can be halved, or DAG_NONE. */
static uint32_t find_candidates(CulpritSearch *search)
{
    find_tip(search);
    g_autofree bool *old = find_old(search);
    g_free(search->is_candidate);
    search->is_candidate = dag_ancestors(search->dag, search->tip);
    search->bounded = false;
    for (uint32_t node = 0; node < search->tip; node++) {
        search->bounded |= search->is_candidate[node] && old[node];
        search->is_candidate[node] &= !old[node];
    }
    uint32_t fork = DAG_NONE;
    for (uint32_t node = search->tip; fork == DAG_NONE && node-- > 0;) {
        if (search->is_candidate[node] && search->answers[node] == ANSWER_CLEAN)
            fork = check_clean_branch(search, old, node);
    }
    g_array_set_size(search->candidates, 0);
    for (uint32_t node = search->tip + 1; node-- > 0;) {
        if (search->is_candidate[node])
            g_array_append_val(search->candidates, node);
    }
    return fork;
}

/* Recent commits are the likeliest to build, so an old end is looked for in growing strides. */
static uint32_t step_back(const CulpritSearch *search)
{
    uint32_t node = search->tip;
    uint64_t stride = (uint64_t)1 << (2 * MIN(search->n_answers, 16));
    for (uint64_t left = stride; left > 0; left--) {
        if (dag_n_parents(search->dag, node) == 0)
            return DAG_NONE;
        node = dag_parent(search->dag, node, 0);
    }
    return search->answers[node] ? DAG_NONE : node;
}

static uint32_t count_ancestors(const CulpritSearch *search, uint32_t from, uint32_t *seen_from)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(found, from);
    for (uint32_t next = 0; next < found->len; next++) {
        uint32_t node = g_array_index(found, uint32_t, next);
        for (uint32_t i = 0; i < dag_n_parents(search->dag, node); i++) {
            uint32_t parent = dag_parent(search->dag, node, i);
            if (search->is_candidate[parent] && seen_from[parent] != from) {
                seen_from[parent] = from;
                g_array_append_val(found, parent);
            }
        }
    }
    return found->len;
}

/* For each candidate, how many candidates remain if it turns out new. */
static uint32_t *count_remaining(const CulpritSearch *search)
{
    uint32_t *weights = g_new0(uint32_t, dag_size(search->dag));
    g_autofree uint32_t *seen_from = g_new0(uint32_t, dag_size(search->dag));
    for (uint32_t i = search->candidates->len; i-- > 0;) {
        uint32_t node = candidate_at(search, i);
        if (dag_n_parents(search->dag, node) == 1)
            weights[node] = weights[dag_parent(search->dag, node, 0)] + 1;
        else
            weights[node] = count_ancestors(search, node, seen_from);
    }
    return weights;
}

/* Turns the distances of some candidates into those of all. */
static void spread_distances(const CulpritSearch *search, uint32_t *distances)
{
    uint32_t count = search->candidates->len;
    for (uint32_t step = 0; step < 2 * count; step++) {
        uint32_t node = candidate_at(search, step < count ? step : 2 * count - 1 - step);
        for (uint32_t i = 0; i < dag_n_parents(search->dag, node); i++) {
            uint32_t parent = dag_parent(search->dag, node, i);
            if (!search->is_candidate[parent])
                continue;
            distances[parent] = MIN(distances[parent], distances[node] + 1);
            distances[node] = MIN(distances[node], distances[parent] + 1);
        }
    }
}

/* To the nearest untestable candidate, and to the nearest end of the range. */
static void measure_distances(const CulpritSearch *search, uint32_t *to_untestable,
                              uint32_t *to_end)
{
    for (uint32_t i = 0; i < search->candidates->len; i++) {
        uint32_t node = candidate_at(search, i);
        bool oldest = true;
        for (uint32_t j = 0; j < dag_n_parents(search->dag, node); j++)
            oldest &= !search->is_candidate[dag_parent(search->dag, node, j)];
        to_untestable[node] = search->answers[node] == ANSWER_UNTESTABLE ? 0 : FAR;
        if (node == search->tip)
            to_end[node] = 0;
        else if (oldest)
            to_end[node] = 1;
        else
            to_end[node] = FAR;
    }
    spread_distances(search, to_untestable);
    spread_distances(search, to_end);
}

/* Untestable commits come in stretches. So first come the candidates that are nearer to an end than
 * to such a commit, by how evenly they divide the rest; then the others, the remotest first. */
static uint32_t choose_candidate(CulpritSearch *search)
{
    g_autofree uint32_t *weights = count_remaining(search);
    g_autofree uint32_t *to_untestable = g_new(uint32_t, dag_size(search->dag));
    g_autofree uint32_t *to_end = g_new(uint32_t, dag_size(search->dag));
    measure_distances(search, to_untestable, to_end);
    uint32_t best = DAG_NONE;
    uint64_t best_score = 0;
    for (uint32_t i = 0; i < search->candidates->len; i++) {
        uint32_t node = candidate_at(search, i);
        uint64_t safety = to_untestable[node];
        if (to_untestable[node] >= to_end[node])
            safety = FAR;
        uint32_t evenness = MIN(weights[node], search->candidates->len - weights[node]);
        uint64_t score = safety << 32 | evenness;
        if (!search->answers[node] && score > best_score) {
            best = node;
            best_score = score;
        }
    }
    search->guessing = best_score >> 32 != FAR;
    if (search->guessing && search->misses >= MAX_MISSES && !search->goal.exhaustive)
        return DAG_NONE;
    return best;
}

/* A bug can come and go more than once, so what was only inferred about the parents is checked. */
static uint32_t untested_parent(const CulpritSearch *search)
{
    for (uint32_t i = 0; i < dag_n_parents(search->dag, search->tip); i++) {
        uint32_t parent = dag_parent(search->dag, search->tip, i);
        if (!search->answers[parent])
            return parent;
    }
    return DAG_NONE;
}

uint32_t search_next(CulpritSearch *search)
{
    search->guessing = false;
    uint32_t node = find_candidates(search);
    if (node == DAG_NONE && !search->bounded)
        node = step_back(search);
    if (node == DAG_NONE)
        node = choose_candidate(search);
    if (node == DAG_NONE)
        return untested_parent(search);
    return node;
}

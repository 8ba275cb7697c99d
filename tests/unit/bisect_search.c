/* The search of a bisect, on random histories with a known culprit. */
#include "core/history/bisect_search.h"

#include <math.h>

#define HISTORIES 400

typedef struct {
    Dag *dag;
    uint32_t head;
    uint32_t culprit;
    BisectAnswer *truth;
    unsigned steps;
} World;

static void world_clear(World *world)
{
    dag_free(world->dag);
    g_free(world->truth);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

static uint32_t below(GRand *random, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (int)limit);
}

/* Branches fork from anywhere and merge into each other, and at the end into the first. */
static Dag *make_history(GRand *random, uint32_t size, uint32_t max_branches)
{
    Dag *dag = dag_new();
    uint32_t tips[8] = {dag_add(dag, NULL, 0)};
    uint32_t n_tips = 1;
    while (dag_size(dag) < size || n_tips > 1) {
        bool growing = dag_size(dag) < size;
        uint32_t at = below(random, n_tips);
        if (n_tips > 1 && (!growing || below(random, 12) == 0)) {
            n_tips--;
            at = below(random, n_tips);
            tips[at] = dag_add(dag, (uint32_t[]){tips[at], tips[n_tips]}, 2);
        } else if (n_tips < max_branches && below(random, 10) == 0) {
            tips[n_tips++] = dag_add(dag, &tips[at], 1);
        } else {
            tips[at] = dag_add(dag, &tips[at], 1);
        }
    }
    return dag;
}

static World world_of(Dag *dag, uint32_t introduction)
{
    World world = {dag, dag_size(dag) - 1, introduction,
                   .truth = g_new(BisectAnswer, dag_size(dag))};
    g_autofree bool *buggy = dag_descendants(dag, introduction);
    for (uint32_t node = 0; node <= world.head; node++)
        world.truth[node] = buggy[node] ? ANSWER_CRASHES : ANSWER_CLEAN;
    return world;
}

static World make_world(GRand *random)
{
    Dag *dag = make_history(random, 3 + below(random, 600), 1 + below(random, 8));
    return world_of(dag, 1 + below(random, dag_size(dag) - 2));
}

static uint32_t pick_crashing(GRand *random, const World *world, uint32_t except)
{
    uint32_t node;
    do
        node = below(random, world->head + 1);
    while (world->truth[node] != ANSWER_CRASHES || node == except);
    return node;
}

/* Makes a later commit fix the bug, and returns one that still crashes. */
static uint32_t add_fix(GRand *random, World *world)
{
    world->culprit = pick_crashing(random, world, world->culprit);
    g_autofree bool *fixed = dag_descendants(world->dag, world->culprit);
    for (uint32_t node = 0; node <= world->head; node++)
        world->truth[node] = fixed[node] ? ANSWER_CLEAN : world->truth[node];
    return pick_crashing(random, world, DAG_NONE);
}

static void break_stretches(GRand *random, World *world, uint32_t spared)
{
    for (uint32_t stretches = 1 + below(random, 4); stretches > 0; stretches--) {
        uint32_t node = below(random, world->head), end = node + 1 + below(random, 60);
        for (; node < MIN(end, world->head); node++)
            world->truth[node] = node == spared ? world->truth[node] : ANSWER_UNTESTABLE;
    }
}

static bool is_candidate(const CulpritSearch *search, uint32_t node)
{
    const GArray *candidates = search_candidates(search);
    for (guint i = 0; i < candidates->len; i++) {
        if (g_array_index(candidates, uint32_t, i) == node)
            return true;
    }
    return false;
}

/* At every step the culprit is a candidate, and no commit is asked for twice. */
static CulpritSearch *run(World *world, SearchGoal goal, uint32_t old_end)
{
    CulpritSearch *search = search_new(world->dag, world->head, goal);
    g_autofree bool *asked = dag_set_new(world->dag);
    if (old_end != DAG_NONE)
        search_answer(search, old_end, world->truth[old_end]);
    for (uint32_t node;; world->steps++) {
        node = search_next(search);
        g_assert_true(world->culprit == DAG_NONE || is_candidate(search, world->culprit));
        if (node == DAG_NONE)
            return search;
        g_assert_false(asked[node]);
        asked[node] = true;
        search_answer(search, node, world->truth[node]);
    }
}

typedef enum {
    BETWEEN_ENDS,
    WITHOUT_OLD_END,
    FOR_FIX
} Setting;

static void test_exact(const void *data)
{
    static const struct {
        double mean, worst; /* steps beyond log2(n) */
    } allowed[] = {[BETWEEN_ENDS] = {1, 4}, [WITHOUT_OLD_END] = {3, 8}, [FOR_FIX] = {1, 8}};
    Setting setting = (Setting)GPOINTER_TO_INT(data);
    g_autoptr(GRand) random = g_rand_new_with_seed(setting);
    double total = 0, worst = 0;
    for (int i = 0; i < HISTORIES; i++) {
        g_auto(World) world = make_world(random);
        uint32_t old_end = setting == FOR_FIX        ? add_fix(random, &world)
                           : setting == BETWEEN_ENDS ? 0
                                                     : DAG_NONE;
        g_autoptr(CulpritSearch) search =
            run(&world, (SearchGoal){.fix = setting == FOR_FIX}, old_end);
        g_assert_cmpuint(search_candidates(search)->len, ==, 1);
        g_assert_true(search_is_bounded(search));
        total += world.steps - log2(world.head);
        worst = MAX(worst, world.steps - log2(world.head));
    }
    g_test_message("steps beyond log2(n): mean %.2f, worst %.2f", total / HISTORIES, worst);
    g_assert_cmpfloat(total / HISTORIES, <=, allowed[setting].mean);
    g_assert_cmpfloat(worst, <=, allowed[setting].worst);
}

/* An exhaustive search leaves only commits that no test could have ruled out. */
static void test_untestable_commits_leave_a_range(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < HISTORIES; i++) {
        g_auto(World) world = make_world(random);
        SearchGoal goal = {.fix = i % 2, .exhaustive = i / 2 % 2};
        uint32_t old_end = goal.fix ? add_fix(random, &world) : i % 3 ? 0 : DAG_NONE;
        break_stretches(random, &world, old_end);
        g_autoptr(CulpritSearch) search = run(&world, goal, old_end);
        const GArray *candidates = search_candidates(search);
        g_assert_cmpint(world.truth[g_array_index(candidates, uint32_t, 0)], ==,
                        goal.fix ? ANSWER_CLEAN : ANSWER_CRASHES);
        for (guint j = 1; goal.exhaustive && !goal.fix && j < candidates->len; j++)
            g_assert_cmpint(world.truth[g_array_index(candidates, uint32_t, j)], ==,
                            ANSWER_UNTESTABLE);
    }
}

static World make_line(uint32_t size, uint32_t introduction)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    return world_of(make_history(random, size, 1), introduction);
}

static void test_a_long_untestable_stretch_takes_few_steps(void)
{
    g_auto(World) world = make_line(5000, 2500);
    for (uint32_t node = 1000; node < 4000; node++)
        world.truth[node] = ANSWER_UNTESTABLE;
    g_autoptr(CulpritSearch) search = run(&world, (SearchGoal){0}, 0);
    g_assert_cmpuint(search_candidates(search)->len, ==, 3001);
    g_assert_cmpuint(world.steps, <, 45);
}

static void test_a_culprit_beside_a_stretch_is_found(void)
{
    g_auto(World) world = make_line(5000, 999);
    for (uint32_t node = 1000; node < 4000; node++)
        world.truth[node] = ANSWER_UNTESTABLE;
    g_autoptr(CulpritSearch) search = run(&world, (SearchGoal){0}, 0);
    g_assert_cmpuint(search_candidates(search)->len, ==, 1);
    g_assert_cmpuint(world.steps, <, 30);
}

static void test_a_crash_that_was_always_there_is_unbounded(void)
{
    g_auto(World) world = make_line(1000, 0);
    g_autoptr(CulpritSearch) search = run(&world, (SearchGoal){0}, DAG_NONE);
    g_assert_cmpuint(search_candidates(search)->len, ==, 1);
    g_assert_false(search_is_bounded(search));
}

/* Whatever the bug did, a commit that is named has the change, and its parents were seen not to. */
static void test_bug_comes_and_goes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int i = 0; i < HISTORIES; i++) {
        g_auto(World) world = make_world(random);
        SearchGoal goal = {.fix = i % 2};
        BisectAnswer after = goal.fix ? ANSWER_CLEAN : ANSWER_CRASHES;
        BisectAnswer before = goal.fix ? ANSWER_CRASHES : ANSWER_CLEAN;
        for (uint32_t node = 0; node <= world.head; node++)
            world.truth[node] =
                node == world.head || (node && g_rand_boolean(random)) ? after : before;
        world.culprit = DAG_NONE;
        g_autoptr(CulpritSearch) search = run(&world, goal, 0);
        uint32_t named = g_array_index(search_candidates(search), uint32_t, 0);
        g_assert_cmpuint(search_candidates(search)->len, ==, 1);
        g_assert_cmpint(world.truth[named], ==, after);
        uint32_t n_before = 0;
        for (uint32_t j = 0; j < dag_n_parents(world.dag, named); j++)
            n_before += world.truth[dag_parent(world.dag, named, j)] == before;
        g_assert_cmpuint(n_before, >=, goal.fix ? 1 : dag_n_parents(world.dag, named));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/search/is-exact-between-ends", GINT_TO_POINTER(BETWEEN_ENDS),
                         test_exact);
    g_test_add_data_func("/search/is-exact-without-an-old-end", GINT_TO_POINTER(WITHOUT_OLD_END),
                         test_exact);
    g_test_add_data_func("/search/is-exact-for-a-fix", GINT_TO_POINTER(FOR_FIX), test_exact);
    g_test_add_func("/search/untestable-commits-leave-a-range",
                    test_untestable_commits_leave_a_range);
    g_test_add_func("/search/a-long-untestable-stretch-takes-few-steps",
                    test_a_long_untestable_stretch_takes_few_steps);
    g_test_add_func("/search/a-culprit-beside-a-stretch-is-found",
                    test_a_culprit_beside_a_stretch_is_found);
    g_test_add_func("/search/a-crash-that-was-always-there-is-unbounded",
                    test_a_crash_that_was_always_there_is_unbounded);
    g_test_add_func("/search/bug-comes-and-goes", test_bug_comes_and_goes);
    return g_test_run();
}

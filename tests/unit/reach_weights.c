/* Scores: the worked examples of the PrescientFuzz paper, calls and returns, and a comparison with
 * a naive computation on random programs. */
#include "core/host/survey.h"
#include "core/reach/closure.h"
#include "core/reach/coverage_index.h"
#include "tests/support/maze.h"
#include "tests/support/sketch.h"

typedef struct {
    const char *text;
    Program *program;
    CoverageIndex *coverage_index;
    PointCoverage *point;
} Example;

static Example example_new(const char *text, const char *host, const char *function,
                           bool past_return)
{
    Example example = {text, .program = sketch_program(text)};
    g_autoptr(GArray) host_blocks = maze_blocks(example.program, text, host);
    example.coverage_index = coverage_index_new(example.program, host_blocks, NULL);
    example.point = coverage_index_add_point(example.coverage_index,
                                             program_find(example.program, function, NULL)->index,
                                             past_return, NULL);
    return example;
}

static void example_clear(Example *example)
{
    coverage_index_free(example->coverage_index);
    program_free(example->program);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Example, example_clear)

static SeedPath *add_seed(const Example *example, const char *labels, uint64_t nanoseconds)
{
    g_autoptr(GArray) blocks = maze_blocks(example->program, example->text, labels);
    return coverage_index_add_path(example->coverage_index, example->point, 0, blocks, nanoseconds);
}

/* Asserts that the blocks are within reach of so many seeds at this depth. */
static void assert_shared(const Example *example, const char *labels, uint32_t depth,
                          uint32_t seeds)
{
    g_autoptr(Rarity) rarity = coverage_index_score(example->coverage_index);
    g_autoptr(GArray) blocks = maze_blocks(example->program, example->text, labels);
    for (unsigned i = 0; i < blocks->len; i++)
        g_assert_cmpuint(rarity_count(rarity, g_array_index(blocks, uint32_t, i), depth), ==,
                         seeds);
}

static void test_paper_reachable_blocks(void)
{
    g_auto(Example) example =
        example_new("function example\n"
                    " A -> B C D E F\n B -> P\n C -> P\n D -> P\n E -> P\n"
                    " F -> G P\n G -> H J K L N\n"
                    " H -> P\n J -> P\n K -> P\n L unreachable\n N -> P\n P\n",
                    "", "example", false);
    const SeedPath *others[] = {add_seed(&example, "A B P", 0), add_seed(&example, "A C P", 0),
                                add_seed(&example, "A D P", 0), add_seed(&example, "A E P", 0)};
    const SeedPath *bordering = add_seed(&example, "A F P", 0);
    assert_shared(&example, "G", 1, 1);
    assert_shared(&example, "H J K L N", 2, 1);
    g_assert_cmpuint(bordering->reachable, ==, 6);
    g_assert_cmpfloat_with_epsilon(bordering->score, 1 + 5 / 2.0, 1e-12);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_assert_cmpuint(others[i]->reachable, ==, 0);
        g_assert_cmpfloat(others[i]->score, ==, 0);
    }
}

static const char rarity_example[] = "function example\n"
                                     " A -> B C\n B -> D E F\n D -> G\n E -> G\n F -> G\n"
                                     " G -> H J\n H -> L\n J -> L\n"
                                     " C -> M N\n M -> L\n N -> L\n L\n";

static void test_paper_rarity(void)
{
    g_auto(Example) example = example_new(rarity_example, "", "example", false);
    const SeedPath *common[] = {add_seed(&example, "A B D G H L", 0),
                                add_seed(&example, "A B E G H L", 0),
                                add_seed(&example, "A B F G H L", 0)};
    const SeedPath *rare = add_seed(&example, "A C M L", 0);
    assert_shared(&example, "J", 1, 3);
    assert_shared(&example, "N", 1, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++)
        g_assert_cmpfloat_with_epsilon(common[i]->score, 1 / 3.0, 1e-12);
    g_assert_cmpfloat_with_epsilon(rare->score, 1, 1e-12);
}

static void test_slow_seeds_are_drawn_less(void)
{
    g_auto(Example) example = example_new(rarity_example, "", "example", false);
    add_seed(&example, "A C M L", 1000000);
    add_seed(&example, "A C M L", 3000000);
    rarity_free(coverage_index_score(example.coverage_index));
    g_autofree double *chances = weights_chances(example.point->seed_paths);
    g_assert_cmpfloat_with_epsilon(chances[0], 0.8, 0.001);
    g_assert_cmpfloat_with_epsilon(chances[1], 0.2, 0.001);
}

static const char callers[] = "function main file=tool.c\n"
                              " start calls parse -> failed parsed\n"
                              " failed\n"
                              " parsed\n"
                              "function stranger\n"
                              " elsewhere calls parse helper -> after1 after2\n"
                              " after1\n"
                              " after2\n"
                              "function parse\n"
                              " entry -> body done\n"
                              " body -> call\n"
                              " call calls helper * -> done\n"
                              " done\n"
                              "function helper\n"
                              " help -> left right\n"
                              " left\n"
                              " right\n"
                              "function callback\n"
                              " called_back\n";

static void test_calls_do_not_return_to_strangers(void)
{
    g_auto(Example) example = example_new(callers, "start parsed entry done", "parse", false);
    const SeedPath *seed = add_seed(&example, "entry done", 0);
    assert_shared(&example, "body call help", 1, 1);
    assert_shared(&example, "left right", 2, 1);
    g_assert_cmpuint(seed->reachable, ==, 5);
    g_assert_cmpuint(example.point->reachable, ==, 7);
}

static void test_a_later_until_reaches_past_the_return(void)
{
    g_auto(Example) example = example_new(callers, "start parsed entry done", "parse", true);
    const SeedPath *seed = add_seed(&example, "entry done parsed", 0);
    assert_shared(&example, "failed", 1, 1);
    g_assert_cmpuint(seed->reachable, ==, 6);
    g_assert_cmpuint(example.point->covered, ==, 3);
}

static void test_seen_indirect_calls_extend_the_reach(void)
{
    g_auto(Example) example = example_new(callers, "", "parse", false);
    add_seed(&example, "entry done", 0);
    assert_shared(&example, "called_back", 2, 0);

    uint32_t callback = program_find(example.program, "callback", NULL)->index;
    IndirectCall seen = {maze_block(example.program, callers, "call"), callback};
    IndirectCall all[] = {seen, {PROGRAM_NONE, callback}, seen, {seen.block, PROGRAM_NONE}};
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof seen);
    g_array_append_vals(calls, all, G_N_ELEMENTS(all));
    coverage_index_add_calls(example.coverage_index, calls);
    assert_shared(&example, "called_back", 2, 1);
    g_assert_cmpuint(example.point->reachable, ==, 8);
    g_assert_cmpuint(example.coverage_index->graph->indirect_calls->len, ==, 1);
    g_assert_false(block_graph_add_calls(example.coverage_index->graph, calls));
}

static void test_code_that_only_hosts_cover(void)
{
    g_auto(Example) example =
        example_new(callers, "entry body call help left done", "parse", false);
    const SeedPath *seed = add_seed(&example, "entry done", 0);
    assert_shared(&example, "right", 2, 1);
    g_assert_cmpuint(seed->reachable, ==, 1);
}

/* The naive computation reads the program itself, and relaxes all arcs until nothing changes. */
typedef struct {
    const Program *program;
    const GArray *calls;
    const bool *seeded;
    uint32_t *depths; /* 0 on the seed's path, PROGRAM_NONE out of reach */
    bool changed;
} Naive;

static void relax(Naive *naive, uint32_t from, uint32_t to, bool conditional)
{
    if (naive->depths[from] == PROGRAM_NONE || naive->seeded[to])
        return;
    uint32_t depth = MAX(1, naive->depths[from] + conditional);
    naive->changed |= depth < naive->depths[to];
    naive->depths[to] = MIN(naive->depths[to], depth);
}

static void relax_all(Naive *naive)
{
    const Program *program = naive->program;
    for (uint32_t i = 0; i < program_n_edges(program); i++) {
        const Edge *edge = program_edge(program, i);
        const Block *block = program_block(program, edge->from);
        bool choice = false;
        for (uint32_t s = 0; s < block->n_successors; s++)
            choice |= block->successors[s].to != edge->to;
        relax(naive, edge->from, edge->to, choice);
    }
    for (uint32_t i = 0; i < program_n_blocks(program); i++) {
        const Block *block = program_block(program, i);
        for (const CallSite *call = block->calls; call < block->calls + block->n_calls; call++)
            relax(naive, call->block, program_function(program, call->callee)->first_block, false);
    }
    for (unsigned i = 0; i < naive->calls->len; i++) {
        const IndirectCall *call = &g_array_index(naive->calls, IndirectCall, i);
        relax(naive, call->block, program_function(program, call->function)->first_block, true);
    }
}

static uint32_t *naive_depths(Naive naive, const GArray *path)
{
    uint32_t n_blocks = program_n_blocks(naive.program);
    naive.depths = g_new(uint32_t, n_blocks);
    for (uint32_t block = 0; block < n_blocks; block++)
        naive.depths[block] = PROGRAM_NONE;
    for (unsigned i = 0; i < path->len; i++)
        naive.depths[g_array_index(path, uint32_t, i)] = 0;
    do {
        naive.changed = false;
        relax_all(&naive);
    } while (naive.changed);
    return naive.depths;
}

static void assert_naive_score(const SeedPath *seed_path, const uint32_t *own, const GPtrArray *all,
                               const bool *hosted, uint32_t n_blocks)
{
    uint32_t reachable = 0, nearest = PROGRAM_NONE;
    double score = 0;
    for (uint32_t block = 0; block < n_blocks; block++) {
        if (!own[block] || own[block] == PROGRAM_NONE || hosted[block])
            continue;
        unsigned sharers = 0;
        for (unsigned i = 0; i < all->len; i++)
            sharers += ((const uint32_t *)all->pdata[i])[block] == own[block];
        score += 1.0 / own[block] / sharers;
        nearest = MIN(nearest, own[block]);
        reachable++;
    }
    g_assert_cmpuint(seed_path->reachable, ==, reachable);
    g_assert_cmpuint(seed_path->nearest, ==, reachable ? nearest : 0);
    g_assert_cmpfloat_with_epsilon(seed_path->score, score, 1e-9);
}

static uint32_t any_function(GRand *random, const Program *program)
{
    return g_rand_int_range(random, 0, (int)program_n_functions(program));
}

static GArray *random_calls(GRand *random, const Program *program)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(IndirectCall));
    for (int i = g_rand_int_range(random, 0, 12); i > 0; i--) {
        IndirectCall call = {g_rand_int_range(random, 0, (int)program_n_blocks(program)), 0};
        call.function = any_function(random, program);
        g_array_append_val(calls, call);
    }
    return calls;
}

static void flag_blocks(bool *flags, const GArray *blocks)
{
    for (unsigned i = 0; i < blocks->len; i++)
        flags[g_array_index(blocks, uint32_t, i)] = true;
}

/* Returns how many blocks were within reach, summed over the seeds. */
static unsigned compare_with_naive(GRand *random, unsigned n_functions)
{
    g_autoptr(Program) program = maze_random(random, n_functions, 12);
    uint32_t n_blocks = program_n_blocks(program);
    g_autoptr(GArray) calls = random_calls(random, program);
    g_autoptr(GArray) host = maze_walk(random, program, any_function(random, program), 40);
    g_autofree bool *seeded = g_new0(bool, n_blocks);
    g_autofree bool *hosted = g_new0(bool, n_blocks);
    flag_blocks(hosted, host);

    g_autoptr(CoverageIndex) coverage_index = coverage_index_new(program, host, calls);
    for (int point = 0; point < 3; point++) {
        uint32_t function = point ? any_function(random, program) : 0;
        PointCoverage *point_coverage =
            coverage_index_add_point(coverage_index, function, false, NULL);
        for (int i = g_rand_int_range(random, 0, 70); i > 0; i--) {
            g_autoptr(GArray) blocks =
                maze_walk(random, program, function, g_rand_int_range(random, 1, 30));
            coverage_index_add_path(coverage_index, point_coverage, i, blocks, 0);
            flag_blocks(seeded, blocks);
        }
    }
    rarity_free(coverage_index_score(coverage_index));

    g_autoptr(GPtrArray) seed_paths = coverage_index_paths(coverage_index);
    g_autoptr(GPtrArray) depths = g_ptr_array_new_with_free_func(g_free);
    unsigned total = 0;
    for (unsigned i = 0; i < seed_paths->len; i++)
        g_ptr_array_add(depths, naive_depths((Naive){program, calls, .seeded = seeded},
                                             ((const SeedPath *)seed_paths->pdata[i])->path));
    for (unsigned i = 0; i < seed_paths->len; i++) {
        assert_naive_score(seed_paths->pdata[i], depths->pdata[i], depths, hosted, n_blocks);
        total += ((const SeedPath *)seed_paths->pdata[i])->reachable;
    }
    return total;
}

static void test_scores_equal_naive(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned compared = 0;
    for (int round = 0; round < 150; round++)
        compared += compare_with_naive(random, round % 30 ? g_rand_int_range(random, 1, 40) : 500);
    g_assert_cmpuint(compared, >, 100000);
}

static void test_closure_is_nearest_first(void)
{
    g_autoptr(Program) program = sketch_program(callers);
    g_autoptr(GArray) found =
        closure_functions(program, NULL, program_find(program, "main", NULL)->index);
    static const char *const expected[] = {"main", "parse", "helper"};
    g_assert_cmpuint(found->len, ==, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpstr(program_function(program, g_array_index(found, uint32_t, i))->name, ==,
                        expected[i]);
}

static void test_closure_sizes_equal_searches(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 30; round++) {
        g_autoptr(Program) program = maze_random(random, g_rand_int_range(random, 1, 300), 16);
        g_autoptr(GArray) calls = random_calls(random, program);
        g_autofree ClosureSize *sizes = closure_sizes(program, calls);
        for (uint32_t function = 0; function < program_n_functions(program); function++) {
            g_autoptr(GArray) found = closure_functions(program, calls, function);
            uint32_t blocks = 0;
            for (unsigned i = 0; i < found->len; i++)
                blocks += program_function(program, g_array_index(found, uint32_t, i))->n_blocks;
            g_assert_cmpuint(sizes[function].functions, ==, found->len);
            g_assert_cmpuint(sizes[function].blocks, ==, blocks);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/weights/paper-3.3-reachable-blocks", test_paper_reachable_blocks);
    g_test_add_func("/weights/paper-3.4-rarity", test_paper_rarity);
    g_test_add_func("/weights/slow-seeds-are-drawn-less", test_slow_seeds_are_drawn_less);
    g_test_add_func("/weights/calls-do-not-return-to-strangers",
                    test_calls_do_not_return_to_strangers);
    g_test_add_func("/weights/a-later-until-reaches-past-the-return",
                    test_a_later_until_reaches_past_the_return);
    g_test_add_func("/weights/seen-indirect-calls-extend-the-reach",
                    test_seen_indirect_calls_extend_the_reach);
    g_test_add_func("/weights/code-that-only-hosts-cover", test_code_that_only_hosts_cover);
    g_test_add_func("/weights/scores-equal-naive", test_scores_equal_naive);
    g_test_add_func("/closure/is-nearest-first", test_closure_is_nearest_first);
    g_test_add_func("/closure/sizes-equal-searches", test_closure_sizes_equal_searches);
    return g_test_run();
}

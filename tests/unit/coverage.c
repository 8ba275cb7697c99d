/* Overlays, blockers and coverage figures, as they follow a store and a configuration. */
#include "core/coverage/coverage.h"
#include "core/base/error.h"
#include "core/coverage/blockers.h"
#include "core/coverage/overlay.h"
#include "core/store/connection.h"
#include "core/store/corpus.h"
#include "core/store/query.h"
#include "tests/support/maze.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

#include <string.h>

static const char text[] = "function main file=tool.c\n"
                           " start calls parse print\n"
                           "function parse\n"
                           " entry -> short sized\n"
                           " short calls report\n"
                           " sized -> checked bad\n"
                           " checked calls decode\n"
                           " bad -> fatal ignored\n"
                           " fatal\n"
                           " ignored\n"
                           "function decode\n"
                           " kind -> k0 k1 k2\n k0\n k1\n k2\n"
                           "function print\n"
                           " printing calls report\n"
                           "function report\n"
                           " reporting\n"
                           "function unused\n"
                           " never\n";

typedef struct {
    Program *program;
    Scratch *folder;
    Store *store;
    Reach *reach;
    int64_t small, broken; /* seeds of parse */
} Fixture;

static int64_t store_seed(Fixture *f, const char *point, const char *name, const char *labels)
{
    g_autoptr(GBytes) values = g_bytes_new(name, strlen(name));
    g_autoptr(GArray) blocks = maze_blocks(f->program, text, labels);
    char origin[] = "fuzzer";
    Seed seed = {.origin = origin, .values = values, .blocks = blocks, .nanoseconds = 5000};
    g_assert_true(corpus_add(f->store, point, f->program, &seed, NULL));
    return seed.id;
}

/* Another text for each call, as after an edit, so that nothing waits for a rest to end. */
static void refresh(Fixture *f, const char *points)
{
    static unsigned edits;
    g_autofree char *file = g_strdup_printf("# %u\n[project]\nbuild = make\n%s", edits++, points);
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_parse(file, strlen(file), &error);
    g_assert_no_error(error);
    reach_refresh(f->reach, config, f->store, &error);
    g_assert_no_error(error);
}

#define PARSE "[point \"parse\"]\nfuzz = x\n"
#define PRINT "[point \"print\"]\nfuzz = x\n"

static void set_up(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    f->program = sketch_program(text);
    f->folder = scratch_new();
    f->store = store_open(f->folder, NULL);
    g_autoptr(GArray) runs = maze_blocks(f->program, text, "start entry short printing reporting");
    g_autoptr(GArray) calls = maze_blocks(f->program, text, "entry short reporting");
    f->reach = reach_new_for_program(f->program, runs, NULL);
    g_assert_true(corpus_set_host_blocks(f->store, "parse", f->program, calls, NULL));
    f->small = store_seed(f, "parse", "small", "entry short reporting");
    f->broken = store_seed(f, "parse", "broken", "entry sized bad ignored");
    store_seed(f, "print", "any", "printing reporting");
    refresh(f, PARSE PRINT);
}

static void tear_down(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    reach_free(f->reach);
    store_free(f->store);
    scratch_free(f->folder);
    program_free(f->program);
}

static const BlockView *view_of(const Overlay *overlay, const char *label)
{
    return overlay_block(overlay, maze_block(overlay_program(overlay), text, label));
}

static void assert_state(const Overlay *overlay, const char *label, BlockState state,
                         uint32_t depth)
{
    g_assert_cmpint(view_of(overlay, label)->state, ==, state);
    g_assert_cmpuint(view_of(overlay, label)->depth, ==, depth);
}

static void test_every_block_gets_state_and_depth(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(Overlay) overlay = overlay_new(f->reach, NULL);
    assert_state(overlay, "start", STATE_HOST, 0);
    assert_state(overlay, "sized", STATE_GAINED, 0);
    assert_state(overlay, "checked", STATE_FRONTIER, 1);
    assert_state(overlay, "kind", STATE_REACHABLE, 1);
    assert_state(overlay, "k1", STATE_REACHABLE, 2);
    assert_state(overlay, "never", STATE_OUT_OF_REACH, 0);
    g_assert_cmpuint(view_of(overlay, "entry")->seeds, ==, 2);

    const FunctionView *decode =
        overlay_function(overlay, program_find(f->program, "decode", NULL)->index);
    g_assert_cmpuint(decode->reachable, ==, 4);
    g_assert_cmpuint(decode->covered, ==, 0);
    g_assert_cmpfloat(decode->weight, ==, 1 + 3 * 0.5);

    g_autoptr(GArray) lines = overlay_lines(overlay, "lib.c");
    g_assert_false(g_array_index(lines, LineView, 2).has_code);
    g_assert_cmpint(g_array_index(lines, LineView, 6).state, ==, STATE_GAINED);
    g_assert_cmpint(g_array_index(lines, LineView, 7).state, ==, STATE_FRONTIER);
}

static void test_an_overlay_sees_only_its_executions(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(Overlay) point = overlay_new(f->reach, "parse");
    assert_state(point, "start", STATE_OUT_OF_REACH, 0);
    assert_state(point, "printing", STATE_OUT_OF_REACH, 0);
    assert_state(point, "short", STATE_HOST, 0);

    g_autoptr(Overlay) seed = overlay_new_seed(f->reach, f->broken);
    assert_state(seed, "entry", STATE_HOST, 0);
    assert_state(seed, "bad", STATE_GAINED, 0);
    assert_state(seed, "short", STATE_FRONTIER, 1);

    g_autoptr(GArray) blocks = maze_blocks(f->program, text, "entry sized checked kind k2");
    g_autoptr(Overlay) path = overlay_new_path(f->reach, NULL, blocks);
    assert_state(path, "k2", STATE_GAINED, 0);
    assert_state(path, "ignored", STATE_REACHABLE, 2);

    g_autoptr(Overlay) unknown = overlay_new_seed(f->reach, 999);
    assert_state(unknown, "entry", STATE_OUT_OF_REACH, 0);
}

static void test_blockers_are_ranked_by_what_they_hide(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) blockers = blockers_find(f->reach, "parse", 0);
    g_assert_cmpuint(blockers->len, ==, 2);
    const Blocker *first = blockers->pdata[0], *second = blockers->pdata[1];
    g_assert_cmpuint(first->line, ==, 6);
    g_assert_cmpuint(first->hidden_blocks, ==, 5);
    g_assert_cmpmem(first->seeds->data, first->seeds->len * sizeof(int64_t), &f->broken,
                    sizeof f->broken);
    g_assert_cmpuint(second->hidden_blocks, ==, 1);

    store_seed(f, "parse", "valid", "entry sized checked kind k1");
    refresh(f, PARSE PRINT);
    g_autoptr(GPtrArray) top = blockers_find(f->reach, NULL, 1);
    g_assert_cmpuint(top->len, ==, 1);
    g_autofree char *sides = blocker_describe_sides(top->pdata[0]);
    g_assert_cmpstr(sides, ==, "case 0, default");
}

static void test_counts_tell_host_from_gained(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    Coverage all = coverage_measure(f->reach, NULL), parse = coverage_measure(f->reach, "parse");
    CoverageCount library = {.host = 4, .gained = 3, .covered = 7, .reachable = 13, .total = 14};
    CoverageCount own = {3, .gained = 3, .covered = 6, .reachable = 12, .unique = 5, .total = 14};
    g_assert_cmpmem(&all.library.blocks, sizeof library, &library, sizeof library);
    g_assert_cmpmem(&parse.library.blocks, sizeof own, &own, sizeof own);
    g_assert_cmpuint(all.other.blocks.host, ==, 1);
    g_assert_cmpuint(all.all.functions.covered, ==, 4);
    g_assert_cmpuint(parse.library.functions.unique, ==, 1);
    g_assert_cmpuint(parse.library.lines.gained, ==, 3);

    refresh(f, PARSE);
    g_assert_cmpuint(coverage_measure(f->reach, "parse").library.blocks.unique, ==, 6);
}

static void test_seeds_are_listed_by_weight(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    int64_t untraced = store_seed(f, "parse", "untraced", "");
    g_assert_true(corpus_count_draws(f->store, f->broken, 3, NULL));
    refresh(f, PARSE PRINT);
    g_autoptr(GArray) seeds = reach_seeds(f->reach, "parse");
    const SeedWeight *seed = &g_array_index(seeds, SeedWeight, 0);
    g_assert_cmpuint(seeds->len, ==, 3);
    g_assert_cmpint(seed[0].id, ==, f->broken);
    g_assert_cmpuint(seed[0].draws, ==, 3);
    g_assert_cmpfloat(seed[0].weight, >, 0.9);
    g_assert_cmpfloat_with_epsilon(seed[0].weight + seed[1].weight, 1, 1e-9);
    g_assert_cmpint(seed[2].id, ==, untraced);
    g_assert_cmpuint(reach_untraced_count(f->reach, NULL), ==, 1);

    g_autoptr(GArray) goals = reach_seed_goals(f->reach, f->broken);
    double score = 0;
    for (unsigned i = 0; i < goals->len; i++)
        score += g_array_index(goals, SeedGoal, i).score;
    g_assert_cmpuint(goals->len, ==, seed[0].reachable);
    g_assert_cmpfloat(score, ==, seed[0].score);
}

static uint32_t covered_by_parse(Fixture *f)
{
    return coverage_measure(f->reach, "parse").all.blocks.covered;
}

static void test_follows_the_store(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    uint64_t revision = reach_revision(f->reach);
    g_assert_true(corpus_count_draws(f->store, f->small, 1, NULL));
    refresh(f, PARSE PRINT);
    g_assert_cmpuint(reach_revision(f->reach), ==, revision);

    store_seed(f, "parse", "broken", "entry sized bad");
    refresh(f, PARSE PRINT);
    g_assert_cmpuint(reach_revision(f->reach), !=, revision);
    g_assert_cmpuint(covered_by_parse(f), ==, 5);

    refresh(f, PRINT "[point \"gone\"]\nfuzz = x\n");
    g_assert_cmpuint(reach_point_count(f->reach), ==, 1);
    refresh(f, PARSE);
    g_assert_cmpuint(covered_by_parse(f), ==, 5);

    g_autoptr(Query) deletion = query_new(f->store, "DELETE FROM seeds WHERE id = :id");
    query_bind(deletion, ":id", f->broken);
    g_assert_true(query_run(deletion, NULL));
    refresh(f, PARSE);
    g_assert_cmpuint(covered_by_parse(f), ==, 3);

    g_assert_true(store_run_script(f->store, "UPDATE seeds SET program = program + 1", NULL));
    refresh(f, PARSE);
    g_assert_cmpuint(reach_untraced_count(f->reach, "parse"), ==, 1);
}

static void test_unknown_points_get_a_hint(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_assert_cmpstr(reach_find_point(f->reach, "lib.c:parse", NULL), ==, "parse");
    static const char *const hints[][2] = {{"prase", "\"parse\"?"}, {"decode", "vivo tag decode"}};
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(reach_find_point(f->reach, hints[i][0], &error));
        g_assert_error(error, VIVO_ERROR, VIVO_ERROR_USAGE);
        g_assert_nonnull(strstr(error->message, hints[i][1]));
    }
}

static void add_test(const char *path, void (*test)(Fixture *, const void *))
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_test("/overlay/every-block-gets-state-and-depth", test_every_block_gets_state_and_depth);
    add_test("/overlay/an-overlay-sees-only-its-executions",
             test_an_overlay_sees_only_its_executions);
    add_test("/blockers/are-ranked-by-what-they-hide", test_blockers_are_ranked_by_what_they_hide);
    add_test("/coverage/counts-tell-host-from-gained", test_counts_tell_host_from_gained);
    add_test("/reach/seeds-are-listed-by-weight", test_seeds_are_listed_by_weight);
    add_test("/reach/follows-the-store", test_follows_the_store);
    add_test("/reach/unknown-points-get-a-hint", test_unknown_points_get_a_hint);
    return g_test_run();
}

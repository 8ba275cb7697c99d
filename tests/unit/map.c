/* The map of the library, and the causes of what is not fuzzed. */
#include "core/coverage/map.h"
#include "core/coverage/coverage.h"
#include "core/coverage/overlay.h"
#include "core/store/corpus.h"
#include "tests/support/maze.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

#include <string.h>

static const char text[] = "function main file=tool.c\n"
                           " start calls parse print -> option end\n"
                           " option calls dump\n"
                           " end\n"
                           "function parse\n"
                           " entry -> short sized\n"
                           " short\n"
                           " sized -> checked bad\n"
                           " checked calls _decode\n"
                           " bad\n"
                           "function _decode file=codec.c\n"
                           " kind -> k0 k1\n k0\n k1\n"
                           "function print\n"
                           " printing calls pad\n"
                           "function pad static\n"
                           " padding\n"
                           "function dump\n"
                           " dumping\n"
                           "function save\n"
                           " saving calls _encode\n"
                           "function _encode file=codec.c\n"
                           " encoding\n"
                           "function orphan static\n"
                           " alone\n";

typedef struct {
    Program *program;
    Scratch *folder;
    Store *store;
    Reach *reach;
} Fixture;

static void store_seed(Fixture *f, const char *point, const char *labels)
{
    g_autoptr(GBytes) values = g_bytes_new(labels, strlen(labels));
    g_autoptr(GArray) blocks = maze_blocks(f->program, text, labels);
    char origin[] = "fuzzer";
    Seed seed = {.origin = origin, .values = values, .blocks = blocks, .nanoseconds = 5000};
    g_assert_true(corpus_add(f->store, point, f->program, &seed, NULL));
}

static void follow_point(Fixture *f, const char *point)
{
    g_autofree char *file =
        g_strdup_printf("[project]\nbuild = make\n[point \"%s\"]\nfuzz = x\n", point);
    g_autoptr(Config) config = config_parse(file, strlen(file), NULL);
    g_assert_true(reach_refresh(f->reach, config, f->store, NULL));
}

static void set_up(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    f->program = sketch_program(text);
    f->folder = scratch_new();
    f->store = store_open(f->folder, NULL);
    g_autoptr(GArray) runs =
        maze_blocks(f->program, text, "start entry short printing padding end");
    f->reach = reach_new_for_program(f->program, runs, NULL);
    store_seed(f, "parse", "entry short");
    store_seed(f, "parse", "entry sized bad");
    store_seed(f, "main", "start entry short printing padding end");
}

static void tear_down(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    reach_free(f->reach);
    store_free(f->store);
    scratch_free(f->folder);
    program_free(f->program);
}

/* `origin` labels the cause's block. */
static void assert_cause(const Fixture *f, const char *label, CauseKind kind, const char *origin)
{
    g_autofree Cause *causes = causes_find(f->reach);
    const Cause *cause = &causes[maze_block(f->program, text, label)];
    g_assert_nonnull(cause->block);
    g_assert_cmpstr(cause_kind_name(cause->kind), ==, cause_kind_name(kind));
    g_assert_cmpuint(cause->block->index, ==, maze_block(f->program, text, origin));
}

static void test_each_unfuzzed_block_has_its_nearest_cause(Fixture *f,
                                                           const void *unused G_GNUC_UNUSED)
{
    follow_point(f, "parse");
    assert_cause(f, "k1", CAUSE_BRANCH, "sized");
    assert_cause(f, "padding", CAUSE_NO_POINT, "printing");
    assert_cause(f, "encoding", CAUSE_NO_HOST, "saving");
    assert_cause(f, "alone", CAUSE_UNUSED, "alone");
    follow_point(f, "main");
    assert_cause(f, "k1", CAUSE_BRANCH, "entry");
    assert_cause(f, "dumping", CAUSE_HOST_BRANCH, "start");
    follow_point(f, "save");
    assert_cause(f, "encoding", CAUSE_IDLE_POINT, "saving");
    assert_cause(f, "k1", CAUSE_NO_POINT, "entry");

    /* As a point on a program's input does, this one begins after its function has. */
    store_seed(f, "print", "padding");
    follow_point(f, "print");
    assert_cause(f, "printing", CAUSE_NO_POINT, "printing");
}

static void test_sums_agree_with_the_coverage(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    follow_point(f, "parse");
    g_autoptr(LibraryMap) map = library_map_new(f->reach);
    CoverageCount blocks = coverage_measure(f->reach, NULL).library.blocks;
    g_assert_cmpuint(map->library.host, ==, blocks.host);
    g_assert_cmpuint(map->library.gained, ==, blocks.gained);
    g_assert_cmpuint(map->library.reachable, ==, blocks.reachable - blocks.covered);
    g_assert_cmpuint(map->library.unreached, ==, blocks.total - blocks.reachable);
    g_assert_cmpuint(map->library.unfuzzed, ==, blocks.total - 4);

    const MapRow *codec = library_map_row(map, 0);
    const MapGap *gaps[CAUSE_KIND_COUNT];
    g_assert_cmpstr(codec->file, ==, "codec.c");
    g_assert_cmpuint(codec->n_functions, ==, 2);
    g_assert_cmpuint(map_list_gaps(&codec->sums, gaps), ==, 2);
    g_assert_cmpuint(gaps[0]->blocks, ==, 3);
    g_autofree char *first = cause_label(&gaps[0]->largest, NULL);
    g_autofree char *second = cause_label(&gaps[1]->largest, NULL);
    g_assert_cmpstr(first, ==, "branch: lib.c:8");
    g_assert_cmpstr(second, ==, "no host: save");

    g_autoptr(GArray) causes = map_list_causes(map, NULL);
    uint32_t sum = 0;
    for (unsigned i = 0; i < causes->len; i++)
        sum += g_array_index(causes, MapCause, i).blocks;
    g_assert_cmpuint(sum, ==, map->library.unfuzzed);
    g_assert_cmpuint(g_array_index(causes, MapCause, 0).blocks, ==, 4);
}

static void test_culled_seeds_are_not_counted(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    follow_point(f, "parse");
    store_seed(f, "parse", "entry short sized");
    uint32_t block = maze_block(f->program, text, "short");
    for (int round = 0; round < 3; round++) {
        bool is_culled = round == 1;
        g_assert_true(corpus_set_culled(f->store, 1, is_culled, NULL));
        /* A changed file makes it read all seeds at once. */
        g_autofree char *file =
            g_strdup_printf("[project]\nbuild = make\n[point \"parse\"]\nfuzz = x%d\n", round);
        g_autoptr(Config) config = config_parse(file, strlen(file), NULL);
        g_assert_true(reach_refresh(f->reach, config, f->store, NULL));
        g_autoptr(Overlay) overlay = overlay_new(f->reach, NULL);
        g_assert_cmpuint(overlay_block(overlay, block)->seeds, ==, is_culled ? 1 : 2);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/map/each-unfuzzed-block-has-its-nearest-cause", Fixture, NULL, set_up,
               test_each_unfuzzed_block_has_its_nearest_cause, tear_down);
    g_test_add("/map/sums-agree-with-the-coverage", Fixture, NULL, set_up,
               test_sums_agree_with_the_coverage, tear_down);
    g_test_add("/map/culled-seeds-are-not-counted", Fixture, NULL, set_up,
               test_culled_seeds_are_not_counted, tear_down);
    return g_test_run();
}

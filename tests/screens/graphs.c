/* What the graphs, the call tree and the list of cases show of a program that is too large to draw.
 */
#include "core/coverage/blockers.h"
#include "core/coverage/call_tree.h"
#include "core/coverage/cases.h"
#include "core/store/connection.h"
#include "core/store/corpus.h"
#include "tests/support/maze.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "views/draw/widgets.h"
#include "views/graph/graph_model.h"
#include "views/graph/paint.h"

#include <string.h>

enum {
    HANDLERS = 60,
    HEAVIEST = 41,
    TESTS = 40
};

typedef struct {
    char *text;
    Program *program;
    Scratch *folder;
    Store *store;
    Config *config;
    Reach *reach;
    Overlay *overlay;
    Sources *sources;
    GPtrArray *findings;
    CallRanking *ranking;
    GraphData data;
} Fixture;

/* `parse` has a case for each handler, and is called by many tests that never run. The handlers all
 * call the same helpers, and one has more code than the others. */
static char *describe_program(void)
{
    GString *text = g_string_new("function main file=tool.c\n start calls parse\n");
    for (int i = 0; i < TESTS; i++)
        g_string_append_printf(text, "function test_%d file=tool.c\n t%d calls parse\n", i, i);
    g_string_append(text,
                    "function unused\n never calls parse test_0 test_1\nfunction parse\n entry ->");
    for (int i = 0; i < HANDLERS; i++)
        g_string_append_printf(text, " c%d", i);
    for (int i = 0; i < HANDLERS; i++)
        g_string_append_printf(text, "\n c%d -> %s calls handler_with_a_very_long_name_%d", i,
                               i == 0 ? "c1" : "done", i);
    g_string_append(text, "\n done\n");
    for (int i = 0; i < HANDLERS; i++) {
        g_string_append_printf(text, "function handler_with_a_very_long_name_%d\n", i);
        g_string_append_printf(text, " h%d calls grow report %s\n", i,
                               i == HEAVIEST ? "deep parse" : "");
    }
    g_string_append(text, "function deep\n d0 -> d1 d2\n d1 -> d0\n d2\n"
                          "function grow\n growing\nfunction report\n reporting\n");
    return g_string_free(text, false);
}

static void set_up(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    static const char file[] = "[project]\nbuild = make\n[point \"parse\"]\nfuzz = x\n";
    f->text = describe_program();
    f->program = sketch_program(f->text);
    f->folder = scratch_new();
    f->store = store_open(f->folder, NULL);
    f->config = config_parse(file, strlen(file), NULL);
    g_autoptr(GArray) run = maze_blocks(f->program, f->text, "start");
    g_autoptr(GArray) path =
        maze_blocks(f->program, f->text, "entry c0 c1 done h0 h1 growing reporting");
    g_autoptr(GBytes) values = g_bytes_new("x", 1);
    char origin[] = "fuzzer";
    Seed seed = {.origin = origin, .values = values, .blocks = path, .nanoseconds = 5000};
    g_assert_true(corpus_add(f->store, "parse", f->program, &seed, NULL));
    f->reach = reach_new_for_program(f->program, run, NULL);
    g_assert_true(reach_refresh(f->reach, f->config, f->store, NULL));
    f->overlay = overlay_new(f->reach, NULL);
    f->sources = sources_new(f->folder);
    f->findings = g_ptr_array_new();
    f->ranking = call_ranking_new(f->overlay, reach_indirect_calls(f->reach));
    f->data = (GraphData){f->program, f->sources, f->overlay, reach_indirect_calls(f->reach),
                          f->config,  f->findings};
}

static void tear_down(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    call_ranking_free(f->ranking);
    g_ptr_array_unref(f->findings);
    sources_free(f->sources);
    overlay_free(f->overlay);
    reach_free(f->reach);
    config_unref(f->config);
    store_free(f->store);
    scratch_free(f->folder);
    program_free(f->program);
    g_free(f->text);
}

static uint32_t function_named(const Fixture *f, const char *name)
{
    return program_find(f->program, name, NULL)->index;
}

static char *draw(const Fixture *f, const GraphModel *model, GraphRequest request, Position *size)
{
    g_autoptr(Graph) graph = model->build(&f->data, &request);
    g_autoptr(Layout) layout = layout_new(graph, NULL, NULL);
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        for (uint32_t j = 0; j < i; j++)
            g_assert_false(rect_overlaps(layout_box(layout, i), layout_box(layout, j)));
    }
    if (size)
        *size = (Position){layout->width, layout->height};
    return paint_text(graph, layout, false);
}

static void test_call_graphs_fit(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    static const char *const centres[] = {"parse", "grow", "main", "deep",
                                          "handler_with_a_very_long_name_41"};
    for (size_t i = 0; i < G_N_ELEMENTS(centres); i++) {
        for (int step = 0; step < 20; step++) {
            GraphRequest request = {.centre = function_named(f, centres[i]),
                                    .compact = step % 2,
                                    .width = 80 + 7 * step,
                                    .height = 19 + 2 * step};
            Position size;
            g_free(draw(f, &calls_graph_model, request, &size));
            g_assert_cmpint(size.x, <=, request.width);
            g_assert_cmpint(size.y, <=, request.height);
        }
    }
}

static void test_the_heaviest_is_shown_and_tests_are_folded(Fixture *f,
                                                            const void *unused G_GNUC_UNUSED)
{
    GraphRequest request = {.centre = function_named(f, "parse"), .width = 80, .height = 19};
    g_autofree char *text = draw(f, &calls_graph_model, request, NULL);
    g_assert_true(g_regex_match_simple("^[^\n]*name_41", text, 0, 0));
    g_assert_nonnull(strstr(text, " main "));
    g_assert_nonnull(strstr(text, "+54 callees"));
    g_assert_nonnull(strstr(text, "+40 tests/tools"));
    g_assert_null(strstr(text, "test_"));

    g_autoptr(GArray) unfolded = g_array_new(false, false, sizeof(uint64_t));
    uint64_t fold = request.centre | GRAPH_FOLD_BEFORE | GRAPH_FOLD_TESTS;
    request.unfolded = g_array_append_val(unfolded, fold);
    g_autofree char *more = draw(f, &calls_graph_model, request, NULL);
    g_assert_nonnull(strstr(more, "test_23"));
    g_assert_nonnull(strstr(more, "+16 tests/tools"));

    request = (GraphRequest){.centre = function_named(f, "handler_with_a_very_long_name_0"),
                             .extent = GRAPH_FITTING,
                             .width = 160,
                             .height = 40};
    g_autofree char *further = draw(f, &calls_graph_model, request, NULL);
    g_assert_nonnull(strstr(further, " main "));
    g_assert_null(strstr(further, "tests/tools"));

    request.centre = function_named(f, "unused");
    g_autofree char *with_callbacks = draw(f, &calls_graph_model, request, NULL);
    g_assert_nonnull(strstr(with_callbacks, "+2 tests/tools"));
}

static CallRow *row_labelled(const Fixture *f, const CallTree *tree, const char *label)
{
    const GPtrArray *rows = call_tree_rows(tree);
    for (unsigned i = 1; i < rows->len; i++) {
        g_autofree char *own = call_row_label(rows->pdata[i], f->program);
        if (g_str_equal(own, label))
            return rows->pdata[i];
    }
    return NULL;
}

static void test_the_tree_unfolds(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(CallTree) tree = call_tree_new(f->ranking, function_named(f, "parse"), 5);
    unsigned folded = call_tree_rows(tree)->len;
    CallRow *heaviest = row_labelled(f, tree, "60 callees")->children->pdata[0];
    g_assert_true(heaviest == row_labelled(f, tree, "handler_with_a_very_long_name_41"));
    call_tree_unfold(tree, f->ranking, heaviest);
    g_assert_cmpuint(heaviest->children->len, ==, 4);
    g_assert_true(row_labelled(f, tree, "parse")->is_recursive);
    g_assert_false(call_row_can_unfold(row_labelled(f, tree, "parse")));
    call_tree_fold(tree, heaviest);
    g_assert_cmpuint(call_tree_rows(tree)->len, ==, folded);

    call_tree_unfold(tree, f->ranking, row_labelled(f, tree, "55 more"));
    call_tree_unfold(tree, f->ranking, row_labelled(f, tree, "40 in tests and tools"));
    g_assert_cmpuint(call_tree_rows(tree)->len, ==, folded + 55 + TESTS);
}

static void test_hidden_blocks_are_the_blockers(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) blockers = blockers_find(f->reach, NULL, 0);
    g_assert_cmpuint(blockers->len, ==, 1);
    uint32_t hidden = ((const Blocker *)blockers->pdata[0])->hidden_blocks;
    g_assert_cmpuint(hidden, ==, 2 * (HANDLERS - 2) + 3);
    g_assert_cmpuint(call_ranking_hidden_in(f->ranking, function_named(f, "parse")), ==, hidden);
    g_assert_cmpuint(call_ranking_hidden_in(f->ranking, function_named(f, "grow")), ==, 0);
    g_assert_cmpuint(call_ranking_totals(f->ranking, function_named(f, "main")).uncovered, ==,
                     hidden);
}

static void test_every_case_has_a_state(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    const Block *block = program_block(f->program, maze_block(f->program, f->text, "entry"));
    g_autoptr(GArray) list = cases_list(f->ranking, block);
    const SwitchCase *cases = (const SwitchCase *)list->data;
    g_assert_cmpuint(list->len, ==, HANDLERS);
    g_assert_cmpint(cases[0].view.state, ==, STATE_GAINED);
    g_assert_false(cases[0].is_uncertain);
    g_assert_true(cases[1].is_uncertain);
    g_assert_cmpint(cases[HEAVIEST].view.state, ==, STATE_FRONTIER);
    g_assert_cmpuint(cases[HEAVIEST].hidden, ==, 5);
    g_assert_cmpstr(cases[HANDLERS - 1].name, ==, "default");

    const Block *loop = program_block(f->program, maze_block(f->program, f->text, "d0"));
    g_assert_cmpuint(call_ranking_hidden_behind(f->ranking, &loop->successors[0]), ==, 1);
}

static void test_a_large_switch_is_folded(Fixture *f, const void *unused G_GNUC_UNUSED)
{
    GraphRequest request = {.centre = maze_block(f->program, f->text, "c33"),
                            .extent = cfg_graph_model.default_extent};
    g_autofree char *text = draw(f, &cfg_graph_model, request, NULL);
    g_assert_nonnull(strstr(text, "60 cases: █ 2 ► 58"));
    g_assert_nonnull(strstr(text, "case 33"));
    g_assert_nonnull(strstr(text, "+58 cases"));
    request.extent = GRAPH_WHOLE;
    g_autofree char *whole = draw(f, &cfg_graph_model, request, NULL);
    g_assert_nonnull(strstr(whole, "case 58"));
}

static void assert_shortened(const char *name, int width, const char *expected)
{
    g_autoptr(Line) line = line_new();
    widget_function_name(line, ROLE_TEXT, name, width);
    g_assert_cmpstr(line->text->str, ==, expected);
}

static void test_short_names_keep_what_tells_them_apart(void)
{
    const char *parse = "xml.cpp:tiny::XMLDocument::Parse(const char*, unsigned long)";
    assert_shortened(parse, 46, "XMLDocument::Parse(const char*, unsigned long)");
    assert_shortened(parse, 40, "XMLDocument::Parse(…, unsigned long)");
    assert_shortened(parse, 26, "XMLDocument::Parse(…long)");
    assert_shortened(parse, 20, "XMLDo…::Parse(…long)");
    assert_shortened("XMLComment::ParseDeep", 20, "XMLComme…::ParseDeep");
    assert_shortened("XMLComment::ParseDeep", 12, "…ParseDeep");
    assert_shortened("Node::Child(const char*) const", 21, "…Child(…char*) const");
    assert_shortened("XMLDocument::LoadFile(_IO_FILE*)", 21, "…LoadFile(_IO_FILE*)");
    for (int width = 3; width < (int)strlen(parse); width++) {
        g_autoptr(Line) line = line_new();
        widget_function_name(line, ROLE_TEXT, parse, width);
        g_assert_cmpint(line_width(line), <=, width);
    }
}

#define ADD(path, test) g_test_add("/graphs/" path, Fixture, NULL, set_up, test, tear_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD("call-graphs-fit", test_call_graphs_fit);
    ADD("the-heaviest-is-shown", test_the_heaviest_is_shown_and_tests_are_folded);
    ADD("the-tree-unfolds", test_the_tree_unfolds);
    ADD("hidden-blocks-are-the-blockers", test_hidden_blocks_are_the_blockers);
    ADD("every-case-has-a-state", test_every_case_has_a_state);
    ADD("a-large-switch-is-folded", test_a_large_switch_is_folded);
    g_test_add_func("/graphs/short-names", test_short_names_keep_what_tells_them_apart);
    return g_test_run();
}

/* What every layout promises, on random graphs: an arrow can be followed by eye. */
#include "core/base/error.h"
#include "views/graph/channel.h"
#include "views/graph/dot.h"
#include "views/graph/paint.h"

#include <string.h>

static void add_box(Graph *graph, const char *title, int width, int height)
{
    GraphNode *node = graph_node(graph, graph_add_node(graph, graph->nodes->len));
    line_add_text(node->card.title, ROLE_TEXT, title);
    node->width = width;
    node->height = height;
}

static Graph *random_graph(GRand *random, bool sideways)
{
    Graph *graph = graph_new(sideways);
    int count = g_rand_int_range(random, 2, 28);
    bool compact = g_rand_int_range(random, 0, 3) == 0;
    for (int i = 0; i < count; i++)
        add_box(graph, "n", g_rand_int_range(random, 6, 30),
                compact ? 1 : g_rand_int_range(random, 3, 7));
    for (int i = 0; i < 2 * count; i++) {
        bool fans_out = sideways || g_rand_int_range(random, 0, 5) == 0;
        const char *label = sideways ? NULL : fans_out ? "case 12" : i % 2 ? "T" : NULL;
        graph_add_edge(graph, (GraphEdge){.from = g_rand_int_range(random, 0, count),
                                          .to = g_rand_int_range(random, 0, count),
                                          .label = g_strdup(label),
                                          .dashed = sideways && i % 7 == 0,
                                          .fans_out = fans_out});
    }
    graph_mark_cycles(graph);
    return graph;
}

/* The arrows that pass through one cell. */
typedef struct {
    uint32_t edge;
    bool upright, level;
} Passage;

static void assert_no_confusion(const Graph *graph, const GArray *cell, Passage passage)
{
    const GraphEdge *edge = graph_edge(graph, passage.edge);
    for (unsigned i = 0; i < cell->len; i++) {
        Passage earlier = g_array_index(cell, Passage, i);
        const GraphEdge *other = graph_edge(graph, earlier.edge);
        bool crosses = passage.upright != passage.level && earlier.upright == passage.level &&
                       earlier.level == passage.upright;
        if (!crosses) {
            g_assert_true(edge->from == other->from || edge->to == other->to);
            g_assert_true(edge->backward == other->backward && edge->dashed == other->dashed);
        }
    }
}

static void pass_through(const Graph *graph, const Layout *layout, GHashTable *cells, Position spot,
                         Passage passage)
{
    g_assert_true(rect_contains((Rect){0, 0, layout->width, layout->height}, spot.x, spot.y));
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        g_assert_false(rect_contains(layout_box(layout, i), spot.x, spot.y));
    void *key = GINT_TO_POINTER(spot.y * layout->width + spot.x);
    if (!g_hash_table_contains(cells, key))
        g_hash_table_insert(cells, key, g_array_new(false, false, sizeof(Passage)));
    GArray *cell = g_hash_table_lookup(cells, key);
    assert_no_confusion(graph, cell, passage);
    g_array_append_val(cell, passage);
}

static void check_route(const Graph *graph, const Layout *layout, GHashTable *cells, uint32_t index)
{
    const GraphEdge *edge = graph_edge(graph, index);
    const GArray *route = layout->routes->pdata[index];
    const Position *spots = (const Position *)route->data;
    if (edge->from == edge->to && route->len == 0)
        return;
    g_assert_cmpuint(route->len, >=, 2);
    Position last = spots[route->len - 1];
    g_assert_true(rect_contains(layout_box(layout, edge->from), spots[0].x, spots[0].y));
    g_assert_true(rect_contains(layout_box(layout, edge->to), last.x, last.y));
    for (unsigned i = 1; i < route->len; i++) {
        Position at = spots[i - 1], end = spots[i];
        bool upright = at.x == end.x;
        g_assert_true(upright != (at.y == end.y));
        while (at.x != end.x || at.y != end.y) {
            at = (Position){at.x + CLAMP(end.x - at.x, -1, 1), at.y + CLAMP(end.y - at.y, -1, 1)};
            bool corner = at.x == end.x && at.y == end.y;
            if (!corner || i + 1 < route->len)
                pass_through(graph, layout, cells, at,
                             (Passage){index, upright || corner, !upright || corner});
        }
    }
}

static void test_random_graphs(const void *sideways)
{
    for (uint32_t seed = 0; seed < (g_test_thorough() ? 1000 : 40); seed++) {
        g_test_message("seed %u", seed);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Graph) graph = random_graph(random, sideways);
        g_autoptr(GError) error = NULL;
        g_autoptr(Layout) layout = layout_new(graph, NULL, &error);
        g_assert_no_error(error);
        for (uint32_t i = 0; i < graph->nodes->len; i++) {
            for (uint32_t j = 0; j < i; j++)
                g_assert_false(rect_overlaps(layout_box(layout, i), layout_box(layout, j)));
        }
        g_autoptr(GHashTable) cells =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
        for (uint32_t i = 0; i < graph->edges->len; i++)
            check_route(graph, layout, cells, i);
    }
}

/* Each of two wires that swap places must turn before the other does. */
static void test_swapped_wires_get_a_dogleg(void)
{
    Wire left = {.upper = 0, .lower = 8}, right = {.upper = 8, .lower = 0};
    g_autoptr(GPtrArray) wires = g_ptr_array_new();
    g_ptr_array_add(wires, &left);
    g_ptr_array_add(wires, &right);
    g_assert_cmpint(channel_route(wires), ==, 3);
    g_assert_cmpint(left.track, <, right.second_track);
    g_assert_cmpint(right.track, <, left.second_track);
}

static Graph *pair(const char *title)
{
    Graph *graph = graph_new(false);
    add_box(graph, title, 30, 3);
    add_box(graph, "other", 12, 3);
    graph_add_edge(graph, (GraphEdge){.from = 0, .to = 1});
    return graph;
}

static void test_layout_is_cancelled(void)
{
    g_autoptr(Graph) graph = pair("one");
    g_autoptr(Task) task = task_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    task_cancel(task);
    g_assert_null(layout_new(graph, task, &error));
    g_assert_error(error, VIVO_ERROR, VIVO_ERROR_CANCELLED);
}

static void test_text_stays_text_in_svg(void)
{
    g_autoptr(Graph) graph = pair("a\"]; <b>&lt; \\N \033[2J\\");
    g_autoptr(GError) error = NULL;
    g_autofree char *svg = dot_render_svg(graph, "x\" {", NULL, &error);
    g_assert_no_error(error);
    g_assert_nonnull(strstr(svg, ">a&quot;]; &lt;b&gt;&amp;lt; \\N \\x1b[2J\\</text>"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/layout/random-graphs-are-laid-out-downwards", NULL, test_random_graphs);
    g_test_add_data_func("/layout/random-graphs-are-laid-out-sideways", "", test_random_graphs);
    g_test_add_func("/layout/swapped-wires-get-a-dogleg", test_swapped_wires_get_a_dogleg);
    g_test_add_func("/layout/a-layout-can-be-cancelled", test_layout_is_cancelled);
    g_test_add_func("/layout/text-stays-text", test_text_stays_text_in_svg);
    return g_test_run();
}

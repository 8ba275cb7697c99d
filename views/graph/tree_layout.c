#include "views/graph/tree_layout.h"

/* Of the two values, the first is for the right side and the second for the left. Only the first
 * node has children on both. */
typedef struct {
    int column; /* counted from the first node's */
    int rows_of_children[2];
    int next_row[2]; /* where the next child's rows begin */
} Subtree;

static bool is_on_left(const GraphEdge *edge)
{
    return edge->from > edge->to;
}

static uint32_t parent_of(const GraphEdge *edge)
{
    return MIN(edge->from, edge->to);
}

static uint32_t child_of(const GraphEdge *edge)
{
    return MAX(edge->from, edge->to);
}

static int rows_of(const Graph *graph, const Subtree *subtrees, uint32_t node)
{
    const int *rows = subtrees[node].rows_of_children;
    return MAX(graph_node(graph, node)->height, MAX(rows[0], rows[1]));
}

static Rect *box_of(const Layout *layout, uint32_t node)
{
    return &g_array_index(layout->boxes, Rect, node);
}

static void place_subtree(const Layout *layout, const Graph *graph, Subtree *subtrees,
                          uint32_t node, int top)
{
    int rows = rows_of(graph, subtrees, node);
    Rect *box = box_of(layout, node);
    box->height = graph_node(graph, node)->height;
    box->y = top + (rows - box->height) / 2;
    for (int side = 0; side < 2; side++)
        subtrees[node].next_row[side] = top + (rows - subtrees[node].rows_of_children[side]) / 2;
}

static void place_rows(Layout *layout, const Graph *graph, Subtree *subtrees)
{
    for (uint32_t i = graph->edges->len; i-- > 0;) {
        const GraphEdge *edge = graph_edge(graph, i);
        subtrees[parent_of(edge)].rows_of_children[is_on_left(edge)] +=
            rows_of(graph, subtrees, child_of(edge));
    }
    layout->height = rows_of(graph, subtrees, 0);
    place_subtree(layout, graph, subtrees, 0, 0);
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(graph, i);
        Subtree *parent = &subtrees[parent_of(edge)];
        subtrees[child_of(edge)].column = parent->column + (is_on_left(edge) ? -1 : 1);
        place_subtree(layout, graph, subtrees, child_of(edge), parent->next_row[is_on_left(edge)]);
        parent->next_row[is_on_left(edge)] += rows_of(graph, subtrees, child_of(edge));
    }
}

/* The boxes of a column that have a border are equally wide. */
static void place_columns(Layout *layout, const Graph *graph, const Subtree *subtrees)
{
    int first = 0, last = 0;
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        first = MIN(first, subtrees[i].column);
        last = MAX(last, subtrees[i].column);
    }
    g_autofree Rect *columns = g_new0(Rect, last - first + 1);
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        Rect *column = &columns[subtrees[i].column - first];
        column->width = MAX(column->width, graph_node(graph, i)->width);
    }
    for (int i = 1; i <= last - first; i++)
        columns[i].x = columns[i - 1].x + columns[i - 1].width + TREE_LAYOUT_GAP;
    layout->width = columns[last - first].x + columns[last - first].width;
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        const Rect *column = &columns[subtrees[i].column - first];
        Rect *box = box_of(layout, i);
        box->x = column->x;
        box->width = box->height < 3 ? graph_node(graph, i)->width : column->width;
    }
}

static GArray *route_between(Rect from, Rect to)
{
    Position start = {from.x + from.width - 1, from.y + from.height / 2};
    Position end = {to.x, to.y + to.height / 2};
    int trunk = to.x - TREE_LAYOUT_GAP + 1;
    const Position corners[] = {{trunk, start.y}, {trunk, end.y}};
    GArray *route = g_array_new(false, false, sizeof(Position));
    g_array_append_val(route, start);
    if (start.y != end.y)
        g_array_append_vals(route, corners, G_N_ELEMENTS(corners));
    return g_array_append_val(route, end);
}

Layout *tree_layout_new(const Graph *graph)
{
    g_autofree Subtree *subtrees = g_new0(Subtree, graph->nodes->len);
    Layout *layout = g_new0(Layout, 1);
    layout->boxes = g_array_set_size(g_array_new(false, true, sizeof(Rect)), graph->nodes->len);
    layout->routes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    place_rows(layout, graph, subtrees);
    place_columns(layout, graph, subtrees);
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(graph, i);
        g_ptr_array_add(layout->routes, route_between(layout_box(layout, edge->from),
                                                      layout_box(layout, edge->to)));
    }
    return layout;
}

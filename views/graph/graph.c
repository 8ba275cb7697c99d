#include "views/graph/graph.h"

static void clear_card(Card *card)
{
    line_free(card->title);
    line_free(card->tag);
    g_clear_pointer(&card->body, g_ptr_array_unref);
}

void card_reset(Card *card)
{
    clear_card(card);
    *card = (Card){line_new(), line_new(), page_new(), ROLE_TEXT, BORDER_PLAIN};
}

static void clear_node(void *node)
{
    clear_card(&((GraphNode *)node)->card);
}

static void clear_edge(void *edge)
{
    g_free(((GraphEdge *)edge)->label);
}

Graph *graph_new(bool sideways)
{
    Graph *graph = g_new0(Graph, 1);
    graph->sideways = sideways;
    graph->nodes = g_array_new(false, false, sizeof(GraphNode));
    graph->edges = g_array_new(false, false, sizeof(GraphEdge));
    graph->by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_array_set_clear_func(graph->nodes, clear_node);
    g_array_set_clear_func(graph->edges, clear_edge);
    return graph;
}

void graph_free(Graph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->nodes);
    g_array_unref(graph->edges);
    g_hash_table_unref(graph->by_key);
    g_free(graph);
}

uint32_t graph_find(const Graph *graph, uint64_t key)
{
    void *index;
    if (!g_hash_table_lookup_extended(graph->by_key, &key, NULL, &index))
        return GRAPH_NONE;
    return GPOINTER_TO_UINT(index);
}

uint32_t graph_add_node(Graph *graph, uint64_t key)
{
    uint32_t index = graph_find(graph, key);
    if (index != GRAPH_NONE)
        return index;
    GraphNode node = {.key = key};
    card_reset(&node.card);
    index = graph->nodes->len;
    g_array_append_val(graph->nodes, node);
    g_hash_table_insert(graph->by_key, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(index));
    return index;
}

void graph_add_edge(Graph *graph, GraphEdge edge)
{
    g_array_append_val(graph->edges, edge);
}

GraphNode *graph_node(const Graph *graph, uint32_t index)
{
    return &g_array_index(graph->nodes, GraphNode, index);
}

GraphEdge *graph_edge(const Graph *graph, uint32_t index)
{
    return &g_array_index(graph->edges, GraphEdge, index);
}

typedef enum {
    UNSEEN,
    ON_PATH,
    LEFT
} VisitState;

/* The walk keeps its own stack, since a path may be thousands of nodes long. */
typedef struct {
    uint32_t *pending; /* for each node: its next arrow to follow */
    uint32_t *sibling; /* for each arrow: the next one with the same source */
    uint32_t *path;
    VisitState *visits;
} CycleSearch;

static void walk_from(Graph *graph, const CycleSearch *walk, uint32_t root)
{
    size_t depth = 0;
    walk->path[depth++] = root;
    walk->visits[root] = ON_PATH;
    while (depth > 0) {
        uint32_t node = walk->path[depth - 1], index = walk->pending[node];
        if (index == GRAPH_NONE) {
            walk->visits[node] = LEFT;
            depth--;
            continue;
        }
        walk->pending[node] = walk->sibling[index];
        GraphEdge *edge = graph_edge(graph, index);
        edge->backward = walk->visits[edge->to] == ON_PATH;
        if (edge->backward)
            edge->style = ROLE_LOOP;
        if (walk->visits[edge->to] == UNSEEN) {
            walk->visits[edge->to] = ON_PATH;
            walk->path[depth++] = edge->to;
        }
    }
}

void graph_mark_cycles(Graph *graph)
{
    uint32_t count = graph->nodes->len;
    g_autofree uint32_t *pending = g_new(uint32_t, count);
    g_autofree uint32_t *sibling = g_new(uint32_t, graph->edges->len);
    g_autofree uint32_t *path = g_new(uint32_t, count);
    g_autofree VisitState *visits = g_new0(VisitState, count);
    for (uint32_t i = 0; i < count; i++)
        pending[i] = GRAPH_NONE;
    for (uint32_t i = graph->edges->len; i-- > 0;) {
        uint32_t from = graph_edge(graph, i)->from;
        sibling[i] = pending[from];
        pending[from] = i;
    }
    const CycleSearch walk = {pending, sibling, path, visits};
    for (uint32_t i = 0; i < count; i++) {
        if (visits[i] == UNSEEN)
            walk_from(graph, &walk, i);
    }
}

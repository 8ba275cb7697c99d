/* Lays a graph out on the cell grid, in the manner of Sugiyama:
 *
 * 1. layers.c has dot put the nodes into ranks, cuts each long arrow into hops between
 * neighbouring ranks, has dot order each rank, and chooses where arrows meet the boxes.
 * 2. channel.c gives the hops in each gap between two ranks their tracks, as a router of
 * circuits would.
 * 3. This file turns ranks and tracks into cells, and the hops of an arrow into one list of
 * corners.
 *
 * dot's own curves are not used, since they cannot be drawn with box characters. */
#include "views/graph/layout.h"

#include "views/graph/layers.h"
#include "views/graph/tree_layout.h"

/* A rank and the gap after it, measured along the arrows. */
typedef struct {
    GPtrArray *wires;
    int start, size;
    bool marks_before; /* arrowheads or labels need the line before the rank */
    bool marks_after;
    int first_track, track_pitch;
} RankBand;

Rect layout_box(const Layout *layout, uint32_t node)
{
    return g_array_index(layout->boxes, Rect, node);
}

void layout_free(Layout *layout)
{
    if (!layout)
        return;
    g_array_unref(layout->boxes);
    g_ptr_array_unref(layout->routes);
    g_free(layout);
}

static void fill_bands(RankBand *bands, const Layers *layers, const Graph *graph)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        const GraphNode *node = graph_node(graph, i);
        RankBand *band = &bands[layers_slot(layers, i)->rank];
        int border = 0;
        if (node->height < 3 && layers_slot(layers, i)->size > 1)
            border = 2;
        band->size = MAX(band->size, graph->sideways ? node->width + border : node->height);
    }
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(graph, i);
        RankBand *head = &bands[layers_slot(layers, edge->to)->rank];
        if (edge->from == edge->to)
            continue;
        if (edge->backward)
            head->marks_after = bands[layers_slot(layers, edge->from)->rank].marks_before = true;
        else
            head->marks_before = true;
        if (edge->label && !edge->fans_out && graph_node(graph, edge->from)->height < 3)
            bands[layers_slot(layers, edge->from)->rank].marks_after = true;
    }
    for (uint32_t i = 0; i < layers->hops->len; i++) {
        Hop *hop = &g_array_index(layers->hops, Hop, i);
        hop->wire.upper = hop->upper->position;
        hop->wire.lower = hop->lower->position;
        /* With a pin to itself, a wire can join the trunk at its other end and save a track. */
        if (hop->upper->peers->len == 1 || hop->lower->peers->len == 1)
            hop->wire.shares_upper = hop->upper->peers->len > 1;
        g_ptr_array_add(bands[layers_slot(layers, hop->upper->slot)->rank].wires, &hop->wire);
    }
}

/* Cells are narrow, so sideways every line gets an empty column beside it where there are few. */
static void route_bands(RankBand *bands, int count, bool sideways)
{
    int at = 0;
    for (int rank = 0; rank < count; rank++) {
        RankBand *band = &bands[rank];
        int tracks = channel_route(band->wires);
        band->start = at;
        band->first_track = at + band->size + band->marks_after + sideways;
        if (sideways && tracks <= 6)
            band->track_pitch = 2;
        else
            band->track_pitch = 1;
        at = band->first_track + tracks * band->track_pitch;
        if (rank + 1 < count && (bands[rank + 1].marks_before || at == band->start + band->size))
            at++;
    }
}

static void add_spot(GArray *route, bool sideways, int along, int across)
{
    Position spot = sideways ? (Position){along, across} : (Position){across, along};
    Position *last = NULL;
    if (route->len)
        last = &g_array_index(route, Position, route->len - 1);
    if (last && last->x == spot.x && last->y == spot.y)
        return;
    if (last && route->len >= 2 &&
        ((last[-1].x == last->x && last->x == spot.x) ||
         (last[-1].y == last->y && last->y == spot.y)))
        *last = spot;
    else
        g_array_append_val(route, spot);
}

static void trace_hop(const Layout *layout, const Layers *layers, const RankBand *bands,
                      const Hop *hop, bool sideways)
{
    GArray *route = layout->routes->pdata[hop->edge];
    const RankBand *band = &bands[layers_slot(layers, hop->upper->slot)->rank];
    const Wire *wire = &hop->wire;
    if (route->len == 0) {
        Rect box = layout_box(layout, hop->upper->slot);
        int length = sideways ? box.width : box.height;
        add_spot(route, sideways, band->start + length - 1, wire->upper);
    }
    int track = band->first_track + wire->track * band->track_pitch;
    int second_track = band->first_track + wire->second_track * band->track_pitch;
    add_spot(route, sideways, track, wire->upper);
    add_spot(route, sideways, track, wire->bend);
    add_spot(route, sideways, second_track, wire->bend);
    add_spot(route, sideways, second_track, wire->lower);
    add_spot(route, sideways, band[1].start, wire->lower);
}

static void reverse_route(GArray *route)
{
    for (unsigned i = 0; i < route->len / 2; i++) {
        Position spot = g_array_index(route, Position, i);
        g_array_index(route, Position, i) = g_array_index(route, Position, route->len - 1 - i);
        g_array_index(route, Position, route->len - 1 - i) = spot;
    }
}

/* Out of the lower right corner, and back in on the right. */
static void trace_self_loop(GArray *route, Rect box)
{
    int right = box.x + box.width - 1, bottom = box.y + box.height - 1;
    const Position spots[] = {{right, bottom},
                              {right + LAYERS_LOOP_ROOM, bottom},
                              {right + LAYERS_LOOP_ROOM, box.y + 1},
                              {right, box.y + 1}};
    g_array_append_vals(route, spots, G_N_ELEMENTS(spots));
}

static void trace_routes(Layout *layout, const Layers *layers, const Graph *graph,
                         const RankBand *bands)
{
    for (uint32_t i = 0; i < graph->edges->len; i++)
        g_ptr_array_add(layout->routes, g_array_new(false, false, sizeof(Position)));
    for (uint32_t i = 0; i < layers->hops->len; i++)
        trace_hop(layout, layers, bands, &g_array_index(layers->hops, Hop, i), graph->sideways);
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(graph, i);
        GArray *route = layout->routes->pdata[i];
        Rect box = layout_box(layout, edge->from);
        if (edge->from == edge->to && !graph->sideways && box.height >= 3)
            trace_self_loop(route, box);
        else if (edge->backward)
            reverse_route(route);
        for (unsigned j = 0; j < route->len; j++) {
            layout->width = MAX(layout->width, g_array_index(route, Position, j).x + 1);
            layout->height = MAX(layout->height, g_array_index(route, Position, j).y + 1);
        }
    }
}

static void place_boxes(Layout *layout, const Layers *layers, const Graph *graph,
                        const RankBand *bands)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        const RankSlot *slot = layers_slot(layers, i);
        const GraphNode *node = graph_node(graph, i);
        const RankBand *band = &bands[slot->rank];
        Rect box = {slot->position, band->start, slot->size, node->height};
        if (graph->sideways)
            box = (Rect){band->start, slot->position, slot->size > 1 ? band->size : node->width,
                         slot->size};
        g_array_append_val(layout->boxes, box);
        layout->width = MAX(layout->width, box.x + box.width);
        layout->height = MAX(layout->height, box.y + box.height);
    }
}

Layout *layout_new(const Graph *graph, Task *task, GError **error)
{
    if (graph->is_tree)
        return tree_layout_new(graph);
    g_autoptr(Layers) layers = layers_new(graph, task, error);
    if (!layers)
        return NULL;
    g_autofree RankBand *bands = g_new0(RankBand, layers->n_ranks + 1);
    for (int rank = 0; rank < layers->n_ranks; rank++)
        bands[rank].wires = g_ptr_array_new();
    fill_bands(bands, layers, graph);
    route_bands(bands, layers->n_ranks, graph->sideways);

    Layout *layout = g_new0(Layout, 1);
    layout->boxes = g_array_new(false, false, sizeof(Rect));
    layout->routes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    place_boxes(layout, layers, graph, bands);
    trace_routes(layout, layers, graph, bands);
    for (int rank = 0; rank < layers->n_ranks; rank++)
        g_ptr_array_unref(bands[rank].wires);
    return layout;
}

#include "views/graph/canvas.h"

#include "views/graph/paint.h"

#include <stdlib.h>

/* What to do with the window once its size is known. */
typedef enum {
    SCROLL_NONE,
    SCROLL_TO_REVEAL,
    SCROLL_TO_CENTRE
} PendingScroll;

struct Canvas {
    Graph *graph;
    Layout *layout;
    uint32_t selected, previous;
    Position origin, size;
    PendingScroll scroll;
    bool hide_minimap;
    int corner;
    Rect minimap; /* where it was drawn */
};

Canvas *canvas_new(void)
{
    return g_new0(Canvas, 1);
}

void canvas_free(Canvas *canvas)
{
    if (!canvas)
        return;
    graph_free(canvas->graph);
    layout_free(canvas->layout);
    g_free(canvas);
}

Graph *canvas_graph(const Canvas *canvas)
{
    return canvas->graph;
}

uint32_t canvas_selected(const Canvas *canvas)
{
    return canvas->selected;
}

Position canvas_size(const Canvas *canvas)
{
    return canvas->size;
}

static Position centre_of(const Layout *layout, uint32_t node)
{
    Rect box = layout_box(layout, node);
    return (Position){box.x + box.width / 2, box.y + box.height / 2};
}

void canvas_show(Canvas *canvas, Graph *graph, Layout *layout, uint64_t key, bool steady)
{
    uint32_t node = graph_find(graph, key);
    uint32_t old = GRAPH_NONE;
    if (canvas->graph && steady)
        old = graph_find(canvas->graph, key);
    canvas->selected = node == GRAPH_NONE ? 0 : node;
    canvas->previous = GRAPH_NONE;
    canvas->scroll = old == GRAPH_NONE ? SCROLL_TO_CENTRE : SCROLL_TO_REVEAL;
    if (old != GRAPH_NONE) {
        Position was = centre_of(canvas->layout, old), is = centre_of(layout, canvas->selected);
        canvas->origin =
            (Position){canvas->origin.x + is.x - was.x, canvas->origin.y + is.y - was.y};
    }
    graph_free(canvas->graph);
    layout_free(canvas->layout);
    canvas->graph = graph;
    canvas->layout = layout;
}

void canvas_select(Canvas *canvas, uint32_t node)
{
    if (node != canvas->selected)
        canvas->previous = canvas->selected;
    canvas->selected = node;
    canvas->scroll = MAX(canvas->scroll, SCROLL_TO_REVEAL);
}

void canvas_centre(Canvas *canvas)
{
    canvas->scroll = SCROLL_TO_CENTRE;
}

void canvas_pan(Canvas *canvas, int columns, int rows)
{
    canvas->origin = (Position){canvas->origin.x + columns, canvas->origin.y + rows};
}

void canvas_toggle_minimap(Canvas *canvas)
{
    canvas->hide_minimap = !canvas->hide_minimap;
}

/* How far a node is from the selected one, in the direction of the arrows and across it. */
static Position offset_of(const Canvas *canvas, uint32_t node)
{
    Rect from = layout_box(canvas->layout, canvas->selected), to = layout_box(canvas->layout, node);
    Position a = centre_of(canvas->layout, canvas->selected), b = centre_of(canvas->layout, node);
    if (canvas->graph->sideways)
        return (Position){to.x - from.x, b.y - a.y};
    return (Position){to.y - from.y, b.x - a.x};
}

/* Going back the way one came is best, and round a loop is worst. */
static uint32_t neighbour(const Canvas *canvas, bool forwards)
{
    uint32_t best = GRAPH_NONE;
    int64_t least = G_MAXINT64;
    for (uint32_t i = 0; i < canvas->graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(canvas->graph, i);
        uint32_t near = forwards ? edge->from : edge->to;
        uint32_t far = forwards ? edge->to : edge->from;
        if (near != canvas->selected || far == near)
            continue;
        Position offset = offset_of(canvas, far);
        int64_t cost = 0;
        if (far != canvas->previous)
            cost = (int64_t)abs(offset.x) * 1000 + abs(offset.y);
        if (edge->backward)
            cost += G_MAXINT32;
        if (cost < least) {
            least = cost;
            best = far;
        }
    }
    return best;
}

/* The nearest in a direction across the arrows, in the same rank if there is one. */
static uint32_t beside(const Canvas *canvas, int sign)
{
    uint32_t best = GRAPH_NONE;
    int64_t least = G_MAXINT64;
    Rect box = layout_box(canvas->layout, canvas->selected);
    int half = (canvas->graph->sideways ? box.height : box.width) / 2;
    for (uint32_t i = 0; i < canvas->graph->nodes->len; i++) {
        Position offset = offset_of(canvas, i);
        int64_t cost = (int64_t)abs(offset.x) * 100000 + abs(offset.y);
        if (offset.y * sign > half && cost < least && (offset.x == 0 || !canvas->graph->sideways)) {
            least = cost;
            best = i;
        }
    }
    return best;
}

void canvas_step(Canvas *canvas, int dx, int dy)
{
    int along = dy, across = dx;
    if (canvas->graph->sideways) {
        along = dx;
        across = dy;
    }
    uint32_t node;
    if (along)
        node = neighbour(canvas, along > 0);
    else
        node = beside(canvas, across);
    if (node == GRAPH_NONE)
        node = canvas->selected;
    canvas_select(canvas, node);
}

bool canvas_click(Canvas *canvas, int x, int y)
{
    const Layout *layout = canvas->layout;
    const Rect *map = &canvas->minimap;
    if (rect_contains(*map, x, y)) {
        canvas->origin.x = (x - map->x) * layout->width / map->width - canvas->size.x / 2;
        canvas->origin.y = (y - map->y) * layout->height / map->height - canvas->size.y / 2;
        return false;
    }
    for (uint32_t i = 0; i < canvas->graph->nodes->len; i++) {
        if (!rect_contains(layout_box(layout, i), x + canvas->origin.x, y + canvas->origin.y))
            continue;
        bool again = i == canvas->selected;
        canvas_select(canvas, i);
        return again;
    }
    return false;
}

/* In one dimension: where the window starts so that a box and some of what is around it show. */
static int scrolled_origin(PendingScroll scroll, int origin, int window, int start, int size,
                           int margin)
{
    margin = CLAMP((window - size) / 2, 0, margin);
    bool lost = start + size <= origin - window / 2 || start >= origin + window + window / 2;
    if (scroll == SCROLL_TO_CENTRE || (scroll == SCROLL_TO_REVEAL && lost))
        return start - MAX(window - size, 0) / 2;
    if (scroll == SCROLL_TO_REVEAL)
        return MIN(MAX(origin, start + size + margin - window), start - margin);
    return origin;
}

static int keep_within(int origin, int window, int extent)
{
    if (extent <= window)
        return -(window - extent) / 2;
    return CLAMP(origin, 0, extent - window);
}

/* Its width is 0 if there is to be none. */
static Position minimap_size(const Canvas *canvas)
{
    const Layout *layout = canvas->layout;
    Position size = canvas->size;
    if (canvas->hide_minimap || size.y < 12 ||
        (layout->width <= size.x && layout->height <= size.y))
        return (Position){0};
    double scale = MIN(size.x / 6.0 / layout->width, size.y / 3.5 / layout->height);
    return (Position){MAX((int)(layout->width * scale), 6) + 2,
                      MAX((int)(layout->height * scale), 3) + 2};
}

static Rect minimap_in(const Canvas *canvas, Position size, int corner)
{
    Rect map = {canvas->size.x - size.x, canvas->size.y - size.y, size.x, size.y};
    if (corner & 1)
        map.x = 0;
    if (corner & 2)
        map.y = 0;
    return map;
}

static unsigned hidden_boxes_cost(const Canvas *canvas, Rect map)
{
    unsigned cost = 0;
    map = (Rect){map.x + canvas->origin.x, map.y + canvas->origin.y, map.width, map.height};
    for (uint32_t i = 0; i < canvas->graph->nodes->len; i++) {
        if (rect_overlaps(map, layout_box(canvas->layout, i)))
            cost += i == canvas->selected ? 100 : 1;
    }
    return cost;
}

/* It stays in its corner until another hides fewer boxes. */
static void place_minimap(Canvas *canvas, Position size)
{
    unsigned least = hidden_boxes_cost(canvas, minimap_in(canvas, size, canvas->corner));
    for (int corner = 0; corner < 4; corner++) {
        unsigned cost = hidden_boxes_cost(canvas, minimap_in(canvas, size, corner));
        if (cost < least) {
            least = cost;
            canvas->corner = corner;
        }
    }
    canvas->minimap = minimap_in(canvas, size, canvas->corner);
}

void canvas_draw(Canvas *canvas, Area area)
{
    const Layout *layout = canvas->layout;
    Rect box = layout_box(layout, canvas->selected);
    Position *origin = &canvas->origin;
    canvas->size = (Position){area.width, area.height};
    origin->x =
        scrolled_origin(canvas->scroll, origin->x, area.width, box.x, box.width, area.width / 3);
    origin->y =
        scrolled_origin(canvas->scroll, origin->y, area.height, box.y, box.height, area.height / 3);
    origin->x = keep_within(origin->x, area.width, layout->width);
    origin->y = keep_within(origin->y, area.height, layout->height);
    canvas->scroll = SCROLL_NONE;
    paint_graph(area, canvas->graph, layout, *origin, canvas->selected);

    place_minimap(canvas, minimap_size(canvas));
    Rect map = canvas->minimap;
    if (map.width > 0)
        paint_minimap(area_part(area, map.x, map.y, map.width, map.height), canvas->graph, layout,
                      (Rect){origin->x, origin->y, area.width, area.height}, canvas->selected);
}

#include "views/graph/canvas.h"

#include "views/graph/paint.h"

#include <stdlib.h>

/* What to do with the window once its size is known. */
typedef enum {
    AIM_NOWHERE,
    AIM_REVEAL,
    AIM_CENTRE
} Aim;

struct Canvas {
    Graph *graph;
    Layout *layout;
    uint32_t selected, previous;
    Spot origin, size;
    Aim aim;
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

Spot canvas_size(const Canvas *canvas)
{
    return canvas->size;
}

static Spot centre_of(const Layout *layout, uint32_t node)
{
    Rect box = layout_box(layout, node);
    return (Spot){box.x + box.width / 2, box.y + box.height / 2};
}

void canvas_show(Canvas *canvas, Graph *graph, Layout *layout, uint64_t key, bool steady)
{
    uint32_t node = graph_find(graph, key);
    uint32_t old = canvas->graph && steady ? graph_find(canvas->graph, key) : GRAPH_NONE;
    canvas->selected = node == GRAPH_NONE ? 0 : node;
    canvas->previous = GRAPH_NONE;
    canvas->aim = old == GRAPH_NONE ? AIM_CENTRE : AIM_REVEAL;
    if (old != GRAPH_NONE) {
        Spot was = centre_of(canvas->layout, old), is = centre_of(layout, canvas->selected);
        canvas->origin = (Spot){canvas->origin.x + is.x - was.x, canvas->origin.y + is.y - was.y};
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
    canvas->aim = MAX(canvas->aim, AIM_REVEAL);
}

void canvas_centre(Canvas *canvas)
{
    canvas->aim = AIM_CENTRE;
}

void canvas_pan(Canvas *canvas, int columns, int rows)
{
    canvas->origin = (Spot){canvas->origin.x + columns, canvas->origin.y + rows};
}

void canvas_toggle_minimap(Canvas *canvas)
{
    canvas->hide_minimap = !canvas->hide_minimap;
}

/* How far a node is from the selected one, in the direction of the arrows and across it. */
static Spot offset_of(const Canvas *canvas, uint32_t node)
{
    Rect from = layout_box(canvas->layout, canvas->selected), to = layout_box(canvas->layout, node);
    Spot a = centre_of(canvas->layout, canvas->selected), b = centre_of(canvas->layout, node);
    return canvas->graph->sideways ? (Spot){to.x - from.x, b.y - a.y}
                                   : (Spot){to.y - from.y, b.x - a.x};
}

/* Going back the way one came is best, and round a loop is worst. */
static uint32_t neighbour(const Canvas *canvas, bool forwards)
{
    uint32_t best = GRAPH_NONE;
    int64_t least = G_MAXINT64;
    for (uint32_t i = 0; i < canvas->graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(canvas->graph, i);
        uint32_t near = forwards ? edge->from : edge->to, far = forwards ? edge->to : edge->from;
        if (near != canvas->selected || far == near)
            continue;
        Spot offset = offset_of(canvas, far);
        int64_t cost = far == canvas->previous ? 0 : (int64_t)abs(offset.x) * 1000 + abs(offset.y);
        cost += edge->backward ? G_MAXINT32 : 0;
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
        Spot offset = offset_of(canvas, i);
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
    int along = canvas->graph->sideways ? dx : dy, across = canvas->graph->sideways ? dy : dx;
    uint32_t node = along ? neighbour(canvas, along > 0) : beside(canvas, across);
    canvas_select(canvas, node == GRAPH_NONE ? canvas->selected : node);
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
static int aim_at(Aim aim, int origin, int window, int start, int size, int margin)
{
    margin = CLAMP((window - size) / 2, 0, margin);
    bool lost = start + size <= origin - window / 2 || start >= origin + window + window / 2;
    if (aim == AIM_CENTRE || (aim == AIM_REVEAL && lost))
        return start - MAX(window - size, 0) / 2;
    if (aim == AIM_REVEAL)
        return MIN(MAX(origin, start + size + margin - window), start - margin);
    return origin;
}

static int keep_within(int origin, int window, int extent)
{
    return extent <= window ? -(window - extent) / 2 : CLAMP(origin, 0, extent - window);
}

/* Its width is 0 if there is to be none. */
static Spot minimap_size(const Canvas *canvas)
{
    const Layout *layout = canvas->layout;
    Spot size = canvas->size;
    if (canvas->hide_minimap || size.y < 12 ||
        (layout->width <= size.x && layout->height <= size.y))
        return (Spot){0};
    double scale = MIN(size.x / 6.0 / layout->width, size.y / 3.5 / layout->height);
    return (Spot){MAX((int)(layout->width * scale), 6) + 2,
                  MAX((int)(layout->height * scale), 3) + 2};
}

static Rect minimap_in(const Canvas *canvas, Spot size, int corner)
{
    return (Rect){corner & 1 ? 0 : canvas->size.x - size.x,
                  corner & 2 ? 0 : canvas->size.y - size.y, size.x, size.y};
}

static unsigned harm_of(const Canvas *canvas, Rect map)
{
    unsigned harm = 0;
    map = (Rect){map.x + canvas->origin.x, map.y + canvas->origin.y, map.width, map.height};
    for (uint32_t i = 0; i < canvas->graph->nodes->len; i++) {
        if (rect_overlaps(map, layout_box(canvas->layout, i)))
            harm += i == canvas->selected ? 100 : 1;
    }
    return harm;
}

/* It stays in its corner until another hides fewer boxes. */
static void place_minimap(Canvas *canvas, Spot size)
{
    unsigned least = harm_of(canvas, minimap_in(canvas, size, canvas->corner));
    for (int corner = 0; corner < 4; corner++) {
        unsigned harm = harm_of(canvas, minimap_in(canvas, size, corner));
        if (harm < least) {
            least = harm;
            canvas->corner = corner;
        }
    }
    canvas->minimap = minimap_in(canvas, size, canvas->corner);
}

void canvas_draw(Canvas *canvas, Area area)
{
    const Layout *layout = canvas->layout;
    Rect box = layout_box(layout, canvas->selected);
    Spot *origin = &canvas->origin;
    canvas->size = (Spot){area.width, area.height};
    origin->x = aim_at(canvas->aim, origin->x, area.width, box.x, box.width, area.width / 3);
    origin->y = aim_at(canvas->aim, origin->y, area.height, box.y, box.height, area.height / 3);
    origin->x = keep_within(origin->x, area.width, layout->width);
    origin->y = keep_within(origin->y, area.height, layout->height);
    canvas->aim = AIM_NOWHERE;
    paint_graph(area, canvas->graph, layout, *origin, canvas->selected);

    place_minimap(canvas, minimap_size(canvas));
    Rect map = canvas->minimap;
    if (map.width > 0)
        paint_minimap(area_part(area, map.x, map.y, map.width, map.height), canvas->graph, layout,
                      (Rect){origin->x, origin->y, area.width, area.height}, canvas->selected);
}

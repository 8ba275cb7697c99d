/* A window onto a laid-out graph, with one node selected. */
#pragma once

#include "views/graph/layout.h"

typedef struct Canvas Canvas;

Canvas *canvas_new(void);
void canvas_free(Canvas *canvas);

/* Takes over both, and selects the node with this key. If `steady`, and the old graph had that
 * node too, it stays where it was on the screen; otherwise it is centred. */
void canvas_show(Canvas *canvas, Graph *graph, Layout *layout, uint64_t key, bool steady);

/* NULL until something is shown. Nothing below may be called before that. */
Graph *canvas_graph(const Canvas *canvas);

uint32_t canvas_selected(const Canvas *canvas);

/* Pans no further than it must to show the node. */
void canvas_select(Canvas *canvas, uint32_t node);

/* Moves one step, -1 or 1 in one direction: along an arrow where that is how the graph runs, and
 * else to the nearest box. */
void canvas_step(Canvas *canvas, int dx, int dy);

void canvas_pan(Canvas *canvas, int columns, int rows);
void canvas_centre(Canvas *canvas);
void canvas_toggle_minimap(Canvas *canvas);

/* The size at which it was last drawn. */
Position canvas_size(const Canvas *canvas);

/* Selects the box there, or goes to that part of the minimap. True if the box was selected
 * already. */
bool canvas_click(Canvas *canvas, int x, int y);

void canvas_draw(Canvas *canvas, Area area);

/* Where a graph's boxes and arrows lie on the cell grid. But for a tree, ranks and order come from
 * dot; arrows run in the gaps between ranks and in lanes of their own, so none passes through a
 * box. */
#pragma once

#include "core/base/task.h"
#include "views/graph/graph.h"

typedef struct {
    int x, y;
} Position;

typedef struct {
    int width, height;
    GArray *boxes; /* of Rect, for each node */
    /* For each arrow, a GArray of Position: its corners, from a cell on the edge of its source to a
     * cell on the edge of its target. A self-loop on a box without a border has none. */
    GPtrArray *routes;
} Layout;

/* Reads only the graph's sizes and arrows, whose cycles must be marked. Any thread may call it. */
Layout *layout_new(const Graph *graph, Task *task, GError **error);
void layout_free(Layout *layout);

Rect layout_box(const Layout *layout, uint32_t node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

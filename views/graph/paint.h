/* Draws a laid-out graph. Where arrows join, their lines form a junction; where they only cross,
 * one passes unbroken over the other. */
#pragma once

#include "views/graph/layout.h"

/* Draws the part that begins at `origin`. The node `selected`, which may be GRAPH_NONE, and its
 * arrows stand out. The work grows with the area and the number of arrows, not with their length.
 */
void paint_graph(Area area, const Graph *graph, const Layout *layout, Position origin,
                 uint32_t selected);

/* Draws the whole graph to scale in a box, with the part `visible` marked. */
void paint_minimap(Area area, const Graph *graph, const Layout *layout, Rect visible,
                   uint32_t selected);

/* The whole graph as a new string. */
char *paint_text(const Graph *graph, const Layout *layout, bool ascii);

/* Graphviz. Graphs are built with cgraph, and `dot` works on them in a child process, since it
 * can take long or abort. Any thread may call these functions. */
#pragma once

#include "core/base/task.h"
#include "views/graph/graph.h"

typedef struct {
    int width;     /* in cells, with the room to keep beside it */
    int rank;      /* result: from 0 on, without gaps */
    double centre; /* result: in cells */
} DotNode;

typedef struct {
    uint32_t upper, lower; /* nodes; the links must form no cycle */
    int weight;            /* how much it matters that the link is short and straight */
} DotLink;

/* Sets the nodes' ranks and, unless `ranks_only`, their places within them. */
bool dot_place(GArray *nodes, const GArray *links, bool ranks_only, Task *task, GError **error);

/* The graph with the text of its cards, in the DOT language or as SVG. */
char *dot_describe(const Graph *graph, const char *name);
char *dot_render_svg(const Graph *graph, const char *name, Task *task, GError **error);

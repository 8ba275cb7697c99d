/* The layout of a graph that is a tree on each side of its first node. It needs no search: each
 * node lies in the middle of the rows that its subtree takes, so no two arrows cross. */
#pragma once

#include "views/graph/layout.h"

/* The columns between two ranks. */
enum {
    TREE_LAYOUT_GAP = 4
};

/* Every node but the first has one arrow that joins it to an earlier node, and the arrows are in
 * the order of those nodes. */
Layout *tree_layout_new(const Graph *graph);

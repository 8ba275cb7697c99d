/* The source text that stands for a block or an edge of a CFG. The program model knows lines but
 * not columns, so where several blocks share a line, its text says which part is whose. */
#pragma once

#include "views/graph/graph_model.h"

enum {
    EXCERPT_WIDTH = 46
};

/* Whether a block only passes control on, so that the CFG can leave it out. */
bool excerpt_is_empty(const GraphData *data, const Block *block);

/* Adds at least one line. */
void excerpt_fill(Page *body, const GraphData *data, const Block *block);

/* "case RED, GREEN +2", as a new string. */
char *excerpt_cases(const GraphData *data, const Edge *edge);

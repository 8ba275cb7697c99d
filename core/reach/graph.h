/* One graph of the whole program's blocks. Arcs lead to a block's successors and to the entries of
 * the functions that it calls. None leads back from a return: what follows a call is the calling
 * block's own successor, so a search never strays into another caller. */
#pragma once

#include "core/program/program.h"

typedef struct {
    uint32_t to : 31;
    uint32_t conditional : 1; /* one of several ways: a side of a branch, or an indirect call */
} Arc;

/* Read it directly; change it only through the functions below. */
typedef struct {
    const Program *program;
    uint32_t n_blocks;
    uint32_t *first; /* a block's arcs run from first[block] up to first[block + 1] */
    Arc *arcs;
    GArray *indirect_calls; /* of IndirectCall: sorted, each once */
    /* By block: it is host code of a test or an example. What those leave uncovered is mostly their
     * checks failing, so it is not worth reaching. */
    bool *in_test;
} BlockGraph;

/* `indirect_calls` is of IndirectCall, or NULL. Those that are not in the program are ignored. */
BlockGraph *block_graph_new(const Program *program, const GArray *indirect_calls);
void block_graph_free(BlockGraph *graph);

/* True if any of them was new. */
bool block_graph_add_calls(BlockGraph *graph, const GArray *indirect_calls);

/* True if the block ends in a choice between different blocks. */
bool block_is_conditional(const Block *block);

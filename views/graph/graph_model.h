/* The two graphs of a program: calls and control flow. The workbench and `vivo graph` both make
 * them here, as a neighbourhood around one node. */
#pragma once

#include "core/coverage/overlay.h"
#include "core/project/config.h"
#include "views/draw/sources.h"
#include "views/graph/graph.h"

/* What the graphs show. All is borrowed, and only while a function runs. */
typedef struct {
    const Program *program;
    Sources *sources;
    const Overlay *overlay;
    const GArray *indirect_calls; /* of IndirectCall */
    const Config *config;
    const GPtrArray *findings; /* of Finding */
} GraphData;

typedef struct {
    uint64_t centre; /* a function of the call graph, a block of the CFG */
    int extent;      /* steps from the centre, 1 or more, or one of the two below */
    bool compact;
    const GArray *unfolded; /* keys (uint64_t) of folds, once for each time opened; or NULL */

    /* For the call graph only. */
    bool all_calls;    /* each function once, and every call between them; else a tree */
    int width, height; /* the room to fit it to; both may be 0, unless it is GRAPH_FITTING */
} GraphRequest;

enum {
    GRAPH_FITTING = 0, /* as many as there is room for */
    GRAPH_WHOLE = 1000 /* no limit, and nothing is folded */
};

/* The low 32 bits of a node's key are a function or a block. A fold stands for neighbours that are
 * left out: its key has one of the first two bits beside those of the node that it hangs from, and
 * may have one of the next two. */
#define GRAPH_FOLD_AFTER ((uint64_t)1 << 32)
#define GRAPH_FOLD_BEFORE ((uint64_t)1 << 33)
#define GRAPH_FOLD_TESTS ((uint64_t)1 << 34)
#define GRAPH_FOLD_CASES ((uint64_t)1 << 35)

/* A function that a tree shows again has a multiple of GRAPH_REPEATED, and the other bit too if it
 * is on its own way from the centre. */
#define GRAPH_RECURSIVE ((uint64_t)1 << 36)
#define GRAPH_REPEATED ((uint64_t)1 << 37)

typedef struct {
    const char *name;
    int default_extent;
    /* The graph, with its cycles marked and its cards filled. */
    Graph *(*build)(const GraphData *data, const GraphRequest *request);
    /* Brings cards and arrows up to date. Sizes do not change. */
    void (*refresh)(Graph *graph, const GraphData *data);
} GraphModel;

extern const GraphModel calls_graph_model;
extern const GraphModel cfg_graph_model;

bool graph_model_is_fold(uint64_t key);

/* The key of the node that a fold hangs from; any other key as it is. */
uint64_t graph_model_owner(uint64_t key);

/* Adds a fold, and the arrow between it and its owner. */
void graph_model_add_fold(Graph *graph, uint64_t key, const char *label);

/* The block that the CFG shows for this one: those with no code of their own are passed over. */
uint32_t cfg_shown_block(const GraphData *data, uint32_t index);

/* A shown block's state: it is on the frontier if one that was passed over for it is. */
BlockView cfg_block_view(const GraphData *data, const Block *block);

/* The shown block that has this line, or the statement that the line continues. For a label, a
 * comment or the like it is the block that follows. */
uint32_t cfg_block_at_line(const GraphData *data, const Function *function, unsigned line);

/* The point that `config` has for a function, or NULL. */
const ConfigPoint *graph_model_point_of(const Config *config, const Program *program,
                                        const Function *function);

/* How many open findings crash in a function; with a `line` that is not 0, at that line. */
unsigned graph_model_findings_at(const GraphData *data, const Function *function, unsigned line);

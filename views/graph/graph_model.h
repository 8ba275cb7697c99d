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
    int extent;      /* steps from the centre, 1 or more; GRAPH_WHOLE for no limit */
    bool compact;
    const GArray *unfolded; /* keys (uint64_t) of folds, once for each time opened; or NULL */
} GraphRequest;

enum {
    GRAPH_WHOLE = 1000
};

/* A node's key is a function or a block. A fold stands for neighbours that are left out: its key
 * has one of these bits beside that of the node that it hangs from. */
#define GRAPH_FOLD_AFTER ((uint64_t)1 << 32)
#define GRAPH_FOLD_BEFORE ((uint64_t)1 << 33)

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

/* Adds a fold for `count` neighbours of a node, and the arrow between the two. */
void graph_model_add_fold(Graph *graph, uint32_t node, uint64_t side, unsigned count,
                          const char *noun);

/* The block that the CFG shows for this one: those with no code of their own are passed over. */
uint32_t cfg_shown_block(const GraphData *data, uint32_t index);

/* A shown block's state: it is on the frontier if one that was passed over for it is. */
BlockView cfg_block_view(const GraphData *data, const Block *block);

/* The shown block that has this line, or else the nearest before it. */
uint32_t cfg_block_at_line(const GraphData *data, const Function *function, unsigned line);

/* The point that `config` has for a function, or NULL. */
const ConfigPoint *graph_model_point_of(const Config *config, const Program *program,
                                        const Function *function);

/* How many open findings crash in a function; with a `line` that is not 0, at that line. */
unsigned graph_model_findings_at(const GraphData *data, const Function *function, unsigned line);

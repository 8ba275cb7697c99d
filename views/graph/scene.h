/* The two graphs of a program: calls and control flow. The workbench and `vivo graph` both make
 * them here, as a neighbourhood around one node. */
#pragma once

#include "core/project/config.h"
#include "core/reach/overlay.h"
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
} SceneData;

typedef struct {
    uint64_t centre; /* a function of the call graph, a block of the CFG */
    int extent;      /* steps from the centre, 1 or more; SCENE_WHOLE for no limit */
    bool compact;
    const GArray *unfolded; /* keys (uint64_t) of folds, once for each time opened; or NULL */
} SceneRequest;

enum {
    SCENE_WHOLE = 1000
};

/* A node's key is a function or a block. A fold stands for neighbours that are left out: its key
 * has one of these bits beside that of the node that it hangs from. */
#define SCENE_FOLD_AFTER ((uint64_t)1 << 32)
#define SCENE_FOLD_BEFORE ((uint64_t)1 << 33)

typedef struct {
    const char *name;
    int default_extent;
    /* The graph, with its cycles marked and its cards filled. */
    Graph *(*build)(const SceneData *data, const SceneRequest *request);
    /* Brings cards and arrows up to date. Sizes do not change. */
    void (*refresh)(Graph *graph, const SceneData *data);
} Scene;

extern const Scene calls_scene;
extern const Scene cfg_scene;

bool scene_is_fold(uint64_t key);

/* Adds a fold for `count` neighbours of a node, and the arrow between the two. */
void scene_add_fold(Graph *graph, uint32_t node, uint64_t side, unsigned count, const char *noun);

/* The block that the CFG shows for this one: those with no code of their own are passed over. */
uint32_t cfg_shown_block(const SceneData *data, uint32_t index);

/* A shown block's state: it is on the frontier if one that was passed over for it is. */
BlockView cfg_block_view(const SceneData *data, const Block *block);

/* The shown block that has this line, or else the nearest before it. */
uint32_t cfg_block_at_line(const SceneData *data, const Function *function, unsigned line);

/* The point that `config` has for a function, or NULL. */
const ConfigPoint *scene_point_of(const Config *config, const Program *program,
                                  const Function *function);

/* How many open findings crash in a function; with a `line` that is not 0, at that line. */
unsigned scene_findings_at(const GPtrArray *findings, const Function *function, unsigned line);

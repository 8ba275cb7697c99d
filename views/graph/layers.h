/* The first half of a layout: boxes and the lanes of long arrows in ranks, with the pins at which
 * arrows meet them. "Along" is the direction of the arrows and "across" that of a rank, so the
 * same code serves a graph that runs downwards and one that runs sideways. */
#pragma once

#include "core/base/task.h"
#include "views/graph/channel.h"
#include "views/graph/graph.h"

typedef enum {
    SIDE_UPPER,
    SIDE_LOWER
} Side;

typedef struct {
    uint32_t slot;
    uint32_t sharing; /* arrows with the same value use the same pin */
    int room;         /* to keep free after it, for a label */
    int position;     /* across */
    GPtrArray *peers; /* the pins at the other ends of its hops */
} Pin;

/* A box, or a lane in which arrows pass a rank. The first slots are the graph's nodes. */
typedef struct {
    int rank;
    int position, size; /* across */
    int margin;         /* to keep free after it */
    bool is_lane;
    GPtrArray *pins[2]; /* for each Side */
} RankSlot;

/* An arrow's step from one rank to the next, always taken from the upper to the lower. */
typedef struct {
    uint32_t edge;
    Pin *upper, *lower;
    Wire wire;
} Hop;

typedef struct {
    int n_ranks;
    GArray *slots; /* of RankSlot */
    GArray *hops;  /* of Hop: each arrow's together, from the top down; none for a self-loop */
} Layers;

/* The columns or rows that a self-loop takes after its box. */
enum {
    LAYERS_LOOP_ROOM = 3
};

Layers *layers_new(const Graph *graph, Task *task, GError **error);
void layers_free(Layers *layers);

RankSlot *layers_slot(const Layers *layers, uint32_t index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layers, layers_free)

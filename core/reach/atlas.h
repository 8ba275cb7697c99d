/* Who covers which blocks: the bookkeeping that the scheduler and the models have in common. Read
 * the structs directly; change them only through the functions here.
 *
 * Lists of blocks are sorted uint32_t. Blocks that the program does not have are ignored. */
#pragma once

#include "core/reach/weights.h"

/* One point's part. */
typedef struct {
    uint32_t entry; /* its function's first block */
    bool past_return;
    GArray *host_path;
    GPtrArray *traces; /* of Trace, in the order of their arrival */
    uint8_t *marks;    /* by block; MARK_HOST stands for the host's calls of this point */
    uint32_t covered;
    uint32_t reachable;
} Territory;

typedef struct {
    BlockGraph *graph;
    GArray *host_blocks;
    GPtrArray *territories;
    uint8_t *marks;   /* by block: the hosts' whole runs and all territories together */
    uint32_t *owners; /* by block: how many territories cover it */
    uint32_t covered;
    uint64_t revision; /* grows with every change */
} Atlas;

Atlas *atlas_new(const Program *program, const GArray *host_blocks, const GArray *indirect_calls);
void atlas_free(Atlas *atlas);

Territory *atlas_add_territory(Atlas *atlas, uint32_t function, bool past_return,
                               const GArray *host_blocks);
void atlas_remove_territory(Atlas *atlas, Territory *territory);

/* Keeps a reference to `blocks`. */
Trace *atlas_add_trace(Atlas *atlas, Territory *territory, int64_t id, GArray *blocks,
                       uint64_t nanoseconds);

/* What it covers stays covered. */
void atlas_remove_trace(Atlas *atlas, Territory *territory, Trace *trace);

void atlas_add_calls(Atlas *atlas, const GArray *indirect_calls);

/* The traces of one territory, or with NULL of all. Free the array only. */
GPtrArray *atlas_traces(const Atlas *atlas, const Territory *territory);

/* Scores all traces against all coverage. */
Rarity *atlas_score(Atlas *atlas);

/* A copy of those of the blocks that the program has. `blocks` may be NULL. */
GArray *atlas_copy_blocks(const Atlas *atlas, const GArray *blocks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Atlas, atlas_free)

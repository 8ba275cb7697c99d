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
    GPtrArray *seed_paths; /* of SeedPath, in the order of their arrival */
    uint8_t *marks;        /* by block; MARK_HOST stands for the host's calls of this point */
    uint32_t covered;
    uint32_t reachable; /* by coverage_index_is_within_reach() */
} PointCoverage;

typedef struct {
    BlockGraph *graph;
    GArray *host_blocks;
    GPtrArray *points;
    uint8_t *marks;   /* by block: the hosts' whole runs and all points together */
    uint32_t *owners; /* by block: how many points cover it */
    uint32_t covered;
    uint64_t revision; /* grows with every change */
} CoverageIndex;

CoverageIndex *coverage_index_new(const Program *program, const GArray *host_blocks,
                                  const GArray *indirect_calls);
void coverage_index_free(CoverageIndex *coverage_index);

PointCoverage *coverage_index_add_point(CoverageIndex *coverage_index, uint32_t function,
                                        bool past_return, const GArray *host_blocks);
void coverage_index_remove_point(CoverageIndex *coverage_index, PointCoverage *point_coverage);

/* Keeps a reference to `blocks`. */
SeedPath *coverage_index_add_path(CoverageIndex *coverage_index, PointCoverage *point_coverage,
                                  int64_t id, GArray *blocks, uint64_t nanoseconds);

/* What it covers stays covered. */
void coverage_index_remove_path(CoverageIndex *coverage_index, PointCoverage *point_coverage,
                                SeedPath *seed_path);

void coverage_index_add_calls(CoverageIndex *coverage_index, const GArray *indirect_calls);

/* Whether these marks have the block covered, or else reachable and in no test. */
bool coverage_index_is_within_reach(const CoverageIndex *coverage_index, const uint8_t *marks,
                                    uint32_t block);

/* The seed paths of all points. Free the array only. */
GPtrArray *coverage_index_paths(const CoverageIndex *coverage_index);

/* Scores all seed paths against all coverage. */
Rarity *coverage_index_score(CoverageIndex *coverage_index);

/* A copy of those of the blocks that the program has. `blocks` may be NULL. */
GArray *coverage_index_copy_blocks(const CoverageIndex *coverage_index, const GArray *blocks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CoverageIndex, coverage_index_free)

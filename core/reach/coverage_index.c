#include "core/reach/coverage_index.h"
#include "core/program/blocks.h"

#include <string.h>

static uint32_t block_at(const GArray *blocks, unsigned index)
{
    return g_array_index(blocks, uint32_t, index);
}

GArray *coverage_index_copy_blocks(const CoverageIndex *coverage_index, const GArray *blocks)
{
    GArray *copy = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (unsigned i = 0; blocks && i < blocks->len; i++)
        if (block_at(blocks, i) < coverage_index->graph->n_blocks)
            g_array_append_val(copy, g_array_index(blocks, uint32_t, i));
    return copy;
}

static GArray *share_blocks(const CoverageIndex *coverage_index, GArray *blocks)
{
    for (unsigned i = 0; i < blocks->len; i++)
        if (block_at(blocks, i) >= coverage_index->graph->n_blocks)
            return coverage_index_copy_blocks(coverage_index, blocks);
    return g_array_ref(blocks);
}

/* True if that makes the block covered. */
static bool set_mark(uint8_t *marks, uint32_t block, unsigned mark)
{
    bool newly_covered = mark & MARKS_COVERED && !(marks[block] & MARKS_COVERED);
    marks[block] |= mark;
    return newly_covered;
}

bool coverage_index_is_within_reach(const CoverageIndex *coverage_index, const uint8_t *marks,
                                    uint32_t block)
{
    return marks[block] & MARKS_COVERED ||
           (marks[block] & MARK_REACHABLE && !coverage_index->graph->in_test[block]);
}

static void mark_block(CoverageIndex *coverage_index, PointCoverage *point_coverage, uint32_t block,
                       BlockMark mark)
{
    uint8_t *marks = point_coverage->marks;
    bool was_within_reach = coverage_index_is_within_reach(coverage_index, marks, block);
    if (set_mark(marks, block, mark)) {
        point_coverage->covered++;
        coverage_index->owners[block]++;
    }
    if (!was_within_reach && coverage_index_is_within_reach(coverage_index, marks, block))
        point_coverage->reachable++;
    coverage_index->covered += set_mark(coverage_index->marks, block, mark);
}

static void mark_blocks(CoverageIndex *coverage_index, PointCoverage *point_coverage,
                        const GArray *blocks, BlockMark mark)
{
    for (unsigned i = 0; i < blocks->len; i++)
        if (!(point_coverage->marks[block_at(blocks, i)] & mark))
            mark_block(coverage_index, point_coverage, block_at(blocks, i), mark);
}

static void flood_reachable(CoverageIndex *coverage_index, PointCoverage *point_coverage,
                            uint32_t start)
{
    if (point_coverage->marks[start] & MARK_REACHABLE)
        return;
    const BlockGraph *graph = coverage_index->graph;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    mark_block(coverage_index, point_coverage, start, MARK_REACHABLE);
    g_array_append_val(found, start);
    for (unsigned next = 0; next < found->len; next++) {
        uint32_t block = block_at(found, next);
        for (uint32_t i = graph->first[block]; i < graph->first[block + 1]; i++) {
            uint32_t to = graph->arcs[i].to;
            if (point_coverage->marks[to] & MARK_REACHABLE)
                continue;
            mark_block(coverage_index, point_coverage, to, MARK_REACHABLE);
            g_array_append_val(found, to);
        }
    }
}

static void flood_path(CoverageIndex *coverage_index, PointCoverage *point_coverage,
                       const GArray *path)
{
    for (unsigned i = 0; i < path->len; i++)
        flood_reachable(coverage_index, point_coverage, block_at(path, i));
}

/* Adds to `path` the branches of one function that the host had entered before the point's call,
 * and that were decided after its return. They are not among the executed blocks, but a side of
 * theirs is, with no executed block that leads to it. `run` is the executed blocks in this
 * function. */
static void add_resumed_branches(const CoverageIndex *coverage_index, const Function *function,
                                 const uint32_t *run, unsigned n_run, GArray *path)
{
    enum {
        RUN = 1,
        LED_TO = 2
    };
    const Program *program = coverage_index->graph->program;
    uint32_t base = function->first_block;
    g_autofree uint8_t *flags = g_new0(uint8_t, function->n_blocks);
    for (unsigned i = 0; i < n_run; i++) {
        const Block *block = program_block(program, run[i]);
        flags[run[i] - base] |= RUN;
        for (uint32_t s = 0; s < block->n_successors; s++)
            flags[block->successors[s].to - base] |= LED_TO;
    }
    bool is_resumed = false;
    for (unsigned i = 0; i < n_run; i++)
        is_resumed |= run[i] != base && flags[run[i] - base] == RUN;
    for (uint32_t index = base; is_resumed && index < base + function->n_blocks; index++) {
        const Block *block = program_block(program, index);
        if (!(coverage_index->marks[index] & MARK_HOST) || !block_is_conditional(block))
            continue;
        for (uint32_t s = 0; s < block->n_successors; s++) {
            if (flags[block->successors[s].to - base] == RUN) {
                g_array_append_val(path, index);
                break;
            }
        }
    }
}

/* Where the searches for an execution start. */
static GArray *path_of(const CoverageIndex *coverage_index, const PointCoverage *point_coverage,
                       GArray *blocks)
{
    if (!point_coverage->past_return)
        return g_array_ref(blocks);
    const Program *program = coverage_index->graph->program;
    GArray *path = g_array_copy(blocks);
    for (unsigned first = 0, end; first < blocks->len; first = end) {
        uint32_t function = program_block(program, block_at(blocks, first))->function;
        for (end = first + 1; end < blocks->len; end++)
            if (program_block(program, block_at(blocks, end))->function != function)
                break;
        add_resumed_branches(coverage_index, program_function(program, function),
                             &g_array_index(blocks, uint32_t, first), end - first, path);
    }
    if (path->len > blocks->len)
        blocks_sort(path);
    return path;
}

static void seed_path_free(void *data)
{
    SeedPath *seed_path = data;
    g_array_unref(seed_path->path);
    g_array_unref(seed_path->blocks);
    g_free(seed_path);
}

static void point_coverage_free(void *data)
{
    PointCoverage *point_coverage = data;
    g_ptr_array_unref(point_coverage->seed_paths);
    g_array_unref(point_coverage->host_path);
    g_free(point_coverage->marks);
    g_free(point_coverage);
}

static void unite_marks(CoverageIndex *coverage_index)
{
    uint32_t n_blocks = coverage_index->graph->n_blocks;
    memset(coverage_index->marks, 0, n_blocks);
    coverage_index->covered = 0;
    for (unsigned i = 0; i < coverage_index->host_blocks->len; i++)
        coverage_index->covered +=
            set_mark(coverage_index->marks, block_at(coverage_index->host_blocks, i), MARK_HOST);
    for (unsigned i = 0; i < coverage_index->points->len; i++) {
        const PointCoverage *point_coverage = coverage_index->points->pdata[i];
        for (uint32_t block = 0; block < n_blocks; block++)
            coverage_index->covered +=
                set_mark(coverage_index->marks, block, point_coverage->marks[block]);
    }
}

CoverageIndex *coverage_index_new(const Program *program, const GArray *host_blocks,
                                  const GArray *indirect_calls)
{
    CoverageIndex *coverage_index = g_new0(CoverageIndex, 1);
    coverage_index->graph = block_graph_new(program, indirect_calls);
    coverage_index->host_blocks = coverage_index_copy_blocks(coverage_index, host_blocks);
    coverage_index->points = g_ptr_array_new_with_free_func(point_coverage_free);
    coverage_index->marks = g_new(uint8_t, coverage_index->graph->n_blocks + 1);
    coverage_index->owners = g_new0(uint32_t, coverage_index->graph->n_blocks);
    coverage_index->revision = 1;
    unite_marks(coverage_index);
    return coverage_index;
}

void coverage_index_free(CoverageIndex *coverage_index)
{
    if (!coverage_index)
        return;
    g_free(coverage_index->owners);
    g_free(coverage_index->marks);
    g_ptr_array_unref(coverage_index->points);
    g_array_unref(coverage_index->host_blocks);
    block_graph_free(coverage_index->graph);
    g_free(coverage_index);
}

PointCoverage *coverage_index_add_point(CoverageIndex *coverage_index, uint32_t function,
                                        bool past_return, const GArray *host_blocks)
{
    PointCoverage *point_coverage = g_new0(PointCoverage, 1);
    point_coverage->entry = program_function(coverage_index->graph->program, function)->first_block;
    point_coverage->past_return = past_return;
    point_coverage->seed_paths = g_ptr_array_new_with_free_func(seed_path_free);
    point_coverage->marks = g_new0(uint8_t, coverage_index->graph->n_blocks);
    g_ptr_array_add(coverage_index->points, point_coverage);

    g_autoptr(GArray) blocks = coverage_index_copy_blocks(coverage_index, host_blocks);
    point_coverage->host_path = path_of(coverage_index, point_coverage, blocks);
    mark_blocks(coverage_index, point_coverage, blocks, MARK_HOST);
    flood_reachable(coverage_index, point_coverage, point_coverage->entry);
    flood_path(coverage_index, point_coverage, point_coverage->host_path);
    coverage_index->revision++;
    return point_coverage;
}

void coverage_index_remove_point(CoverageIndex *coverage_index, PointCoverage *point_coverage)
{
    for (uint32_t block = 0; block < coverage_index->graph->n_blocks; block++)
        coverage_index->owners[block] -= (point_coverage->marks[block] & MARKS_COVERED) != 0;
    g_ptr_array_remove(coverage_index->points, point_coverage);
    unite_marks(coverage_index);
    coverage_index->revision++;
}

SeedPath *coverage_index_add_path(CoverageIndex *coverage_index, PointCoverage *point_coverage,
                                  int64_t id, GArray *blocks, uint64_t nanoseconds)
{
    g_autoptr(GArray) known = share_blocks(coverage_index, blocks);
    SeedPath *seed_path = g_new(SeedPath, 1);
    *seed_path = (SeedPath){id, path_of(coverage_index, point_coverage, known),
                            .nanoseconds = nanoseconds, .blocks = g_array_ref(blocks)};
    g_ptr_array_add(point_coverage->seed_paths, seed_path);
    mark_blocks(coverage_index, point_coverage, known, MARK_SEEDED);
    if (seed_path->path != known)
        mark_blocks(coverage_index, point_coverage, seed_path->path, MARK_ON_PATH);
    flood_path(coverage_index, point_coverage, seed_path->path);
    coverage_index->revision++;
    return seed_path;
}

void coverage_index_remove_path(CoverageIndex *coverage_index, PointCoverage *point_coverage,
                                SeedPath *seed_path)
{
    g_ptr_array_remove(point_coverage->seed_paths, seed_path);
    coverage_index->revision++;
}

void coverage_index_add_calls(CoverageIndex *coverage_index, const GArray *indirect_calls)
{
    if (!block_graph_add_calls(coverage_index->graph, indirect_calls))
        return;
    const GArray *calls = coverage_index->graph->indirect_calls;
    for (unsigned t = 0; t < coverage_index->points->len; t++) {
        PointCoverage *point_coverage = coverage_index->points->pdata[t];
        for (unsigned i = 0; i < calls->len; i++) {
            const IndirectCall *call = &g_array_index(calls, IndirectCall, i);
            const Function *callee =
                program_function(coverage_index->graph->program, call->function);
            if (point_coverage->marks[call->block] & MARK_REACHABLE)
                flood_reachable(coverage_index, point_coverage, callee->first_block);
        }
    }
    coverage_index->revision++;
}

GPtrArray *coverage_index_paths(const CoverageIndex *coverage_index)
{
    GPtrArray *seed_paths = g_ptr_array_new();
    for (unsigned i = 0; i < coverage_index->points->len; i++) {
        const PointCoverage *each = coverage_index->points->pdata[i];
        g_ptr_array_extend(seed_paths, each->seed_paths, NULL, NULL);
    }
    return seed_paths;
}

Rarity *coverage_index_score(CoverageIndex *coverage_index)
{
    g_autoptr(GPtrArray) seed_paths = coverage_index_paths(coverage_index);
    return weights_score(coverage_index->graph, coverage_index->marks, seed_paths);
}

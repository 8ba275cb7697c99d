#include "core/reach/atlas.h"

#include <string.h>

static uint32_t block_at(const GArray *blocks, unsigned index)
{
    return g_array_index(blocks, uint32_t, index);
}

static int compare_blocks(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

GArray *atlas_copy_blocks(const Atlas *atlas, const GArray *blocks)
{
    GArray *copy = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (unsigned i = 0; blocks && i < blocks->len; i++)
        if (block_at(blocks, i) < atlas->graph->n_blocks)
            g_array_append_val(copy, g_array_index(blocks, uint32_t, i));
    return copy;
}

static GArray *share_blocks(const Atlas *atlas, GArray *blocks)
{
    for (unsigned i = 0; i < blocks->len; i++)
        if (block_at(blocks, i) >= atlas->graph->n_blocks)
            return atlas_copy_blocks(atlas, blocks);
    return g_array_ref(blocks);
}

/* True if that makes the block covered. */
static bool set_mark(uint8_t *marks, uint32_t block, unsigned mark)
{
    bool newly_covered = mark & MARKS_COVERED && !(marks[block] & MARKS_COVERED);
    marks[block] |= mark;
    return newly_covered;
}

static void mark_block(Atlas *atlas, Territory *territory, uint32_t block, Mark mark)
{
    if (set_mark(territory->marks, block, mark)) {
        territory->covered++;
        atlas->owners[block]++;
    }
    atlas->covered += set_mark(atlas->marks, block, mark);
}

static void mark_blocks(Atlas *atlas, Territory *territory, const GArray *blocks, Mark mark)
{
    for (unsigned i = 0; i < blocks->len; i++)
        if (!(territory->marks[block_at(blocks, i)] & mark))
            mark_block(atlas, territory, block_at(blocks, i), mark);
}

static void flood_reachable(Atlas *atlas, Territory *territory, uint32_t start)
{
    if (territory->marks[start] & MARK_REACHABLE)
        return;
    const BlockGraph *graph = atlas->graph;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    mark_block(atlas, territory, start, MARK_REACHABLE);
    g_array_append_val(found, start);
    for (unsigned next = 0; next < found->len; next++) {
        uint32_t block = block_at(found, next);
        for (uint32_t i = graph->first[block]; i < graph->first[block + 1]; i++) {
            uint32_t to = graph->arcs[i].to;
            if (territory->marks[to] & MARK_REACHABLE)
                continue;
            mark_block(atlas, territory, to, MARK_REACHABLE);
            g_array_append_val(found, to);
        }
    }
    territory->reachable += found->len;
}

static void flood_path(Atlas *atlas, Territory *territory, const GArray *path)
{
    for (unsigned i = 0; i < path->len; i++)
        flood_reachable(atlas, territory, block_at(path, i));
}

/* Adds to `path` the branches of one function that the host had entered before the point's call,
 * and that were decided after its return. They are in no trace, but a side of theirs is, with
 * nothing in the trace that leads to it. `run` is the trace's part in this function. */
static void add_resumed_branches(const Atlas *atlas, const Function *function, const uint32_t *run,
                                 unsigned n_run, GArray *path)
{
    enum {
        RUN = 1,
        LED_TO = 2
    };
    const Program *program = atlas->graph->program;
    uint32_t base = function->first_block;
    g_autofree uint8_t *flags = g_new0(uint8_t, function->n_blocks);
    for (unsigned i = 0; i < n_run; i++) {
        const Block *block = program_block(program, run[i]);
        flags[run[i] - base] |= RUN;
        for (uint32_t s = 0; s < block->n_successors; s++)
            flags[block->successors[s].to - base] |= LED_TO;
    }
    for (uint32_t index = base; index < base + function->n_blocks; index++) {
        const Block *block = program_block(program, index);
        if (!(atlas->marks[index] & MARK_HOST) || !block_is_conditional(block))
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
static GArray *path_of(const Atlas *atlas, const Territory *territory, GArray *blocks)
{
    if (!territory->past_return)
        return g_array_ref(blocks);
    const Program *program = atlas->graph->program;
    GArray *path = g_array_copy(blocks);
    for (unsigned first = 0, end; first < blocks->len; first = end) {
        uint32_t function = program_block(program, block_at(blocks, first))->function;
        for (end = first + 1; end < blocks->len; end++)
            if (program_block(program, block_at(blocks, end))->function != function)
                break;
        add_resumed_branches(atlas, program_function(program, function),
                             &g_array_index(blocks, uint32_t, first), end - first, path);
    }
    g_array_sort(path, compare_blocks);
    return path;
}

static void trace_free(void *data)
{
    Trace *trace = data;
    g_array_unref(trace->path);
    g_free(trace);
}

static void territory_free(void *data)
{
    Territory *territory = data;
    g_ptr_array_unref(territory->traces);
    g_array_unref(territory->host_path);
    g_free(territory->marks);
    g_free(territory);
}

static void unite_marks(Atlas *atlas)
{
    uint32_t n_blocks = atlas->graph->n_blocks;
    memset(atlas->marks, 0, n_blocks);
    atlas->covered = 0;
    for (unsigned i = 0; i < atlas->host_blocks->len; i++)
        atlas->covered += set_mark(atlas->marks, block_at(atlas->host_blocks, i), MARK_HOST);
    for (unsigned i = 0; i < atlas->territories->len; i++) {
        const Territory *territory = atlas->territories->pdata[i];
        for (uint32_t block = 0; block < n_blocks; block++)
            atlas->covered += set_mark(atlas->marks, block, territory->marks[block]);
    }
}

Atlas *atlas_new(const Program *program, const GArray *host_blocks, const GArray *indirect_calls)
{
    Atlas *atlas = g_new0(Atlas, 1);
    atlas->graph = block_graph_new(program, indirect_calls);
    atlas->host_blocks = atlas_copy_blocks(atlas, host_blocks);
    atlas->territories = g_ptr_array_new_with_free_func(territory_free);
    atlas->marks = g_new(uint8_t, atlas->graph->n_blocks + 1);
    atlas->owners = g_new0(uint32_t, atlas->graph->n_blocks);
    atlas->revision = 1;
    unite_marks(atlas);
    return atlas;
}

void atlas_free(Atlas *atlas)
{
    if (!atlas)
        return;
    g_free(atlas->owners);
    g_free(atlas->marks);
    g_ptr_array_unref(atlas->territories);
    g_array_unref(atlas->host_blocks);
    block_graph_free(atlas->graph);
    g_free(atlas);
}

Territory *atlas_add_territory(Atlas *atlas, uint32_t function, bool past_return,
                               const GArray *host_blocks)
{
    Territory *territory = g_new0(Territory, 1);
    territory->entry = program_function(atlas->graph->program, function)->first_block;
    territory->past_return = past_return;
    territory->traces = g_ptr_array_new_with_free_func(trace_free);
    territory->marks = g_new0(uint8_t, atlas->graph->n_blocks);
    g_ptr_array_add(atlas->territories, territory);

    g_autoptr(GArray) blocks = atlas_copy_blocks(atlas, host_blocks);
    territory->host_path = path_of(atlas, territory, blocks);
    mark_blocks(atlas, territory, blocks, MARK_HOST);
    flood_reachable(atlas, territory, territory->entry);
    flood_path(atlas, territory, territory->host_path);
    atlas->revision++;
    return territory;
}

void atlas_remove_territory(Atlas *atlas, Territory *territory)
{
    for (uint32_t block = 0; block < atlas->graph->n_blocks; block++)
        atlas->owners[block] -= (territory->marks[block] & MARKS_COVERED) != 0;
    g_ptr_array_remove(atlas->territories, territory);
    unite_marks(atlas);
    atlas->revision++;
}

Trace *atlas_add_trace(Atlas *atlas, Territory *territory, int64_t id, GArray *blocks,
                       uint64_t nanoseconds)
{
    g_autoptr(GArray) known = share_blocks(atlas, blocks);
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){id, path_of(atlas, territory, known), .nanoseconds = nanoseconds};
    g_ptr_array_add(territory->traces, trace);
    mark_blocks(atlas, territory, known, MARK_SEEDED);
    if (trace->path != known)
        mark_blocks(atlas, territory, trace->path, MARK_ON_PATH);
    flood_path(atlas, territory, trace->path);
    atlas->revision++;
    return trace;
}

void atlas_remove_trace(Atlas *atlas, Territory *territory, Trace *trace)
{
    g_ptr_array_remove(territory->traces, trace);
    atlas->revision++;
}

void atlas_add_calls(Atlas *atlas, const GArray *indirect_calls)
{
    if (!block_graph_add_calls(atlas->graph, indirect_calls))
        return;
    const GArray *calls = atlas->graph->indirect_calls;
    for (unsigned t = 0; t < atlas->territories->len; t++) {
        Territory *territory = atlas->territories->pdata[t];
        for (unsigned i = 0; i < calls->len; i++) {
            const IndirectCall *call = &g_array_index(calls, IndirectCall, i);
            const Function *callee = program_function(atlas->graph->program, call->function);
            if (territory->marks[call->block] & MARK_REACHABLE)
                flood_reachable(atlas, territory, callee->first_block);
        }
    }
    atlas->revision++;
}

GPtrArray *atlas_traces(const Atlas *atlas, const Territory *territory)
{
    GPtrArray *traces = g_ptr_array_new();
    for (unsigned i = 0; i < atlas->territories->len; i++) {
        const Territory *each = atlas->territories->pdata[i];
        if (!territory || each == territory)
            g_ptr_array_extend(traces, each->traces, NULL, NULL);
    }
    return traces;
}

Rarity *atlas_score(Atlas *atlas)
{
    g_autoptr(GPtrArray) traces = atlas_traces(atlas, NULL);
    return weights_score(atlas->graph, atlas->marks, traces);
}

#include "views/graph/cfg_cases.h"

enum {
    MOST_UNFOLDED = 8, /* edges of a switch that is drawn whole */
    KEPT = 2
};

bool cfg_is_large_switch(const Program *program, const Block *block)
{
    return block->n_successors > MOST_UNFOLDED && program_is_switch(program, block);
}

/* For each of the function's blocks, the last edge of a shortest way from the entry that takes none
 * of `folded`; NULL for the entry, and where there is no way. */
static const Edge **find_ways(const Program *program, const Function *function, GHashTable *folded)
{
    const Edge **ways = g_new0(const Edge *, function->n_blocks);
    g_autofree uint32_t *queue = g_new(uint32_t, function->n_blocks);
    uint32_t queued = 0;
    queue[queued++] = function->first_block;
    for (uint32_t done = 0; done < queued; done++) {
        const Block *block = program_block(program, queue[done]);
        for (uint32_t i = 0; i < block->n_successors; i++) {
            const Edge *edge = &block->successors[i];
            uint32_t to = edge->to - function->first_block;
            if (to == 0 || ways[to] || g_hash_table_contains(folded, edge))
                continue;
            ways[to] = edge;
            queue[queued++] = edge->to;
        }
    }
    return ways;
}

static bool is_heavier(const GraphData *data, const Edge *edge, const Edge *other)
{
    const BlockView *a = overlay_block(data->overlay, edge->to);
    const BlockView *b = overlay_block(data->overlay, other->to);
    return a->weight > b->weight || (a->weight == b->weight && a->seeds > b->seeds);
}

static void keep_heaviest(const GraphData *data, const Block *block, GHashTable *folded)
{
    unsigned kept = 0;
    for (uint32_t i = 0; i < block->n_successors; i++)
        kept += !g_hash_table_contains(folded, &block->successors[i]);
    for (; kept < KEPT; kept++) {
        const Edge *best = NULL;
        for (uint32_t i = 0; i < block->n_successors; i++) {
            const Edge *edge = &block->successors[i];
            if (g_hash_table_contains(folded, edge) && (!best || is_heavier(data, edge, best)))
                best = edge;
        }
        g_hash_table_remove(folded, best);
    }
}

GHashTable *cfg_fold_cases(const GraphData *data, const Block *centre, bool *is_behind)
{
    const Function *function = program_function(data->program, centre->function);
    uint32_t first = function->first_block;
    GHashTable *folded = g_hash_table_new(NULL, NULL);
    g_autofree const Edge **all_ways = find_ways(data->program, function, folded);
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(data->program, first + i);
        if (!cfg_is_large_switch(data->program, block))
            continue;
        g_ptr_array_add(switches, (void *)block);
        for (uint32_t j = 0; j < block->n_successors; j++)
            g_hash_table_add(folded, (void *)&block->successors[j]);
    }
    for (const Edge *edge = all_ways[centre->index - first]; edge;
         edge = all_ways[edge->from - first])
        g_hash_table_remove(folded, edge);
    for (unsigned i = 0; i < switches->len; i++)
        keep_heaviest(data, switches->pdata[i], folded);

    g_autofree const Edge **ways = find_ways(data->program, function, folded);
    for (uint32_t i = 0; i < function->n_blocks; i++)
        is_behind[i] = all_ways[i] && !ways[i];
    return folded;
}

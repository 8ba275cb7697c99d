#include "core/reach/graph.h"

bool block_is_conditional(const Block *block)
{
    for (uint32_t i = 1; i < block->n_successors; i++)
        if (block->successors[i].to != block->successors[0].to)
            return true;
    return false;
}

static int compare_calls(const void *left, const void *right)
{
    const IndirectCall *a = left, *b = right;
    if (a->block != b->block)
        return a->block < b->block ? -1 : 1;
    return (a->function > b->function) - (a->function < b->function);
}

static bool merge_calls(BlockGraph *graph, const GArray *calls)
{
    GArray *known = graph->indirect_calls;
    unsigned before = known->len;
    for (unsigned i = 0; calls && i < calls->len; i++) {
        const IndirectCall *call = &g_array_index(calls, IndirectCall, i);
        if (call->block >= graph->n_blocks || call->function >= program_n_functions(graph->program))
            continue;
        if (!before || !bsearch(call, known->data, before, sizeof *call, compare_calls))
            g_array_append_val(known, *call);
    }
    if (known->len == before)
        return false;

    g_array_sort(known, compare_calls);
    IndirectCall *all = &g_array_index(known, IndirectCall, 0);
    unsigned kept = 1;
    for (unsigned i = 1; i < known->len; i++)
        if (compare_calls(&all[i], &all[kept - 1]) != 0)
            all[kept++] = all[i];
    g_array_set_size(known, kept);
    return true;
}

static Arc call_arc(const Program *program, uint32_t callee, bool indirect)
{
    return (Arc){program_function(program, callee)->first_block, indirect};
}

static Arc *write_own_arcs(const Program *program, const Block *block, Arc *arc)
{
    bool conditional = block_is_conditional(block);
    for (uint32_t i = 0; i < block->n_successors; i++)
        *arc++ = (Arc){block->successors[i].to, conditional};
    for (uint32_t i = 0; i < block->n_calls; i++)
        if (block->calls[i].callee != PROGRAM_NONE)
            *arc++ = call_arc(program, block->calls[i].callee, false);
    return arc;
}

static void write_arcs(BlockGraph *graph)
{
    const Program *program = graph->program;
    const GArray *calls = graph->indirect_calls;
    size_t most = (size_t)program_n_edges(program) + program_n_calls(program) + calls->len;
    Arc *arc = graph->arcs = g_renew(Arc, graph->arcs, most + 1);
    unsigned next = 0;
    for (uint32_t block = 0; block < graph->n_blocks; block++) {
        graph->first[block] = arc - graph->arcs;
        arc = write_own_arcs(program, program_block(program, block), arc);
        for (; next < calls->len && g_array_index(calls, IndirectCall, next).block == block; next++)
            *arc++ = call_arc(program, g_array_index(calls, IndirectCall, next).function, true);
    }
    graph->first[graph->n_blocks] = arc - graph->arcs;
}

static bool *find_test_blocks(const Program *program)
{
    bool *in_test = g_new0(bool, program_n_blocks(program) + 1);
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        if (function->is_library || !program_file_is_test(function->file))
            continue;
        for (uint32_t j = 0; j < function->n_blocks; j++)
            in_test[function->first_block + j] = true;
    }
    return in_test;
}

BlockGraph *block_graph_new(const Program *program, const GArray *indirect_calls)
{
    BlockGraph *graph = g_new0(BlockGraph, 1);
    graph->program = program;
    graph->n_blocks = program_n_blocks(program);
    graph->first = g_new(uint32_t, graph->n_blocks + 1);
    graph->indirect_calls = g_array_new(FALSE, FALSE, sizeof(IndirectCall));
    graph->in_test = find_test_blocks(program);
    merge_calls(graph, indirect_calls);
    write_arcs(graph);
    return graph;
}

void block_graph_free(BlockGraph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->indirect_calls);
    g_free(graph->in_test);
    g_free(graph->arcs);
    g_free(graph->first);
    g_free(graph);
}

bool block_graph_add_calls(BlockGraph *graph, const GArray *indirect_calls)
{
    if (!merge_calls(graph, indirect_calls))
        return false;
    write_arcs(graph);
    return true;
}

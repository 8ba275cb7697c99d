#include "tests/support/program_model.h"

#include "core/program/internal.h"

Program *program_parse(GBytes *section, GError **error)
{
    g_autoptr(Program) program = program_new("/");
    Binary *binary = binary_new(MODULE_EXECUTABLE);
    g_ptr_array_add(binary->models, g_bytes_ref(section));
    if (!program_add_module(program, "program", binary, error))
        return NULL;
    program_complete(program, false);
    return g_steal_pointer(&program);
}

/* The program's index of the edge that a unit's counter stands on, or PROGRAM_NONE. */
static uint32_t find_counted_edge(const Program *program, const VivoHit *hit)
{
    const LoadedUnit *unit = program_loaded_unit(program, hit->unit);
    if (!unit || hit->counter >= record_rows(unit->record, MODEL_COUNTERS))
        return PROGRAM_NONE;
    uint32_t edge = unit->record->counters[hit->counter].edge;
    for (uint32_t i = 0; i < record_rows(unit->record, MODEL_BLOCKS); i++) {
        ModelSpan edges = unit->record->blocks[i].edges;
        if (edge - edges.first >= edges.count || unit->blocks[i] == PROGRAM_NONE)
            continue;
        const Block *block = program_block(program, unit->blocks[i]);
        if (block->n_successors == edges.count)
            return block->successors[edge - edges.first].index;
    }
    return PROGRAM_NONE;
}

GArray *program_cover_edges(const Program *program, const VivoHit *hits, size_t n_hits)
{
    g_autofree uint32_t *counts = g_new0(uint32_t, program_n_edges(program) + 1);
    for (size_t i = 0; i < n_hits; i++) {
        uint32_t edge = find_counted_edge(program, &hits[i]);
        if (edge != PROGRAM_NONE)
            counts[edge] += MIN(hits[i].count, UINT32_MAX - counts[edge]);
    }
    GArray *covered = g_array_new(FALSE, FALSE, sizeof(BlockCount));
    for (uint32_t edge = 0; edge < program_n_edges(program); edge++) {
        if (counts[edge])
            g_array_append_vals(covered, &(BlockCount){edge, counts[edge]}, 1);
    }
    return covered;
}

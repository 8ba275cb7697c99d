/* All that an accepted model lends can be read, and its indices agree. */
#include "core/program/cover.h"
#include "core/program/dictionary.h"
#include "tests/fuzz/probes.h"
#include "tests/support/program_model.h"

#define COUNTERS_TRIED 32

static void walk_block(const Program *program, const Block *block)
{
    for (uint32_t i = 1; i < block->n_lines; i++)
        g_assert_cmpuint(block->lines[i - 1], <, block->lines[i]);
    for (const Edge *edge = block->successors; edge < block->successors + block->n_successors;
         edge++) {
        g_assert_true(program_edge(program, edge->index) == edge && edge->from == block->index);
        g_assert_cmpuint(edge->to, <, program_n_blocks(program));
        g_assert_cmpuint(program_block(program, edge->to)->function, ==, block->function);
        g_free(g_memdup2(edge->cases, edge->n_cases * sizeof *edge->cases));
    }
    for (const CallSite *site = block->calls; site < block->calls + block->n_calls; site++) {
        g_assert_true(&program_block(program, 0)->calls[site->index] == site &&
                      site->block == block->index);
        g_assert_true(site->callee == PROGRAM_NONE || site->callee < program_n_functions(program));
        g_free(g_strdup(site->name));
    }
}

static void assert_ascending(const uint32_t *indices, uint32_t count, uint32_t end)
{
    for (uint32_t i = 0; i < count; i++)
        g_assert_cmpuint(indices[i], <, i + 1 < count ? indices[i + 1] : end);
}

static void assert_covered(GArray *taken, uint32_t end)
{
    g_autoptr(GArray) covered = taken;
    for (guint i = 0; i < covered->len; i++)
        g_assert_cmpuint(g_array_index(covered, BlockCount, i).index, <, end);
}

static void walk_function(const Program *program, const Function *function)
{
    g_assert_true(program_find_id(program, function->id) == function);
    g_assert_nonnull(program_find_unit(program, function->unit));
    g_autoptr(GError) error = NULL;
    const Function *found = program_find(program, function->display_name, &error);
    assert_result_or_message(found, error);
    assert_ascending(function->callers, function->n_callers, program_n_functions(program));
    assert_ascending(function->callees, function->n_callees, program_n_functions(program));
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        g_assert_cmpuint(program_block(program, function->first_block + i)->function, ==,
                         function->index);
        walk_block(program, program_block(program, function->first_block + i));
    }
    g_ptr_array_unref(program_dictionary(program, &function->index, 1));

    VivoHit hits[COUNTERS_TRIED];
    for (uint32_t i = 0; i < COUNTERS_TRIED; i++) {
        hits[i] = (VivoHit){function->unit, i, 1};
        const CallSite *site = program_find_call(program, function->unit, i);
        g_assert_true(!site || site->index < program_n_calls(program));
    }
    assert_covered(program_cover(program, hits, COUNTERS_TRIED), program_n_blocks(program));
    assert_covered(program_cover_edges(program, hits, COUNTERS_TRIED), program_n_edges(program));
}

void probe_model(const char *data, size_t size)
{
    g_autoptr(GBytes) section = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Program) program = program_parse(section, &error);
    assert_result_or_message(program, error);
    for (uint32_t i = 0; program && i < program_n_functions(program); i++)
        walk_function(program, program_function(program, i));
}

#include "core/coverage/summary.h"

#include "core/coverage/blockers.h"
#include "core/coverage/internal.h"
#include "core/reach/closure.h"

static void find_blocker(Reach *reach, CoverageSummary *summary)
{
    g_autoptr(GPtrArray) blockers = blockers_find(reach, NULL, 1);
    const Blocker *blocker = blockers->len ? blockers->pdata[0] : NULL;
    if (!blocker || blocker->kind == BLOCKER_ALLOCATION)
        return;
    summary->blocker = g_strdup_printf("%s:%u", blocker->function->file, blocker->line);
    summary->behind_blocker = blocker->hidden_blocks;
}

static bool is_out_of_reach(const Reach *reach, uint32_t block)
{
    return !(reach_coverage_index(reach)->marks[block] & (MARKS_COVERED | MARK_REACHABLE));
}

static uint32_t count_out_of_reach(const Reach *reach, const Function *entry)
{
    const Program *program = reach_program(reach);
    g_autoptr(GArray) closure =
        closure_functions(program, reach_indirect_calls(reach), entry->index);
    uint32_t count = 0;
    for (unsigned i = 0; i < closure->len; i++) {
        const Function *function = program_function(program, g_array_index(closure, uint32_t, i));
        for (uint32_t j = 0; function->is_library && j < function->n_blocks; j++)
            count += is_out_of_reach(reach, function->first_block + j);
    }
    return count;
}

static void find_unreached(const Reach *reach, CoverageSummary *summary)
{
    const Program *program = reach_program(reach);
    const Function *largest = NULL;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        if (!function->is_public || !is_out_of_reach(reach, function->first_block))
            continue;
        uint32_t count = count_out_of_reach(reach, function);
        if (count > summary->behind_unreached) {
            largest = function;
            summary->behind_unreached = count;
        }
    }
    if (largest)
        summary->unreached = g_strdup(largest->display_name);
}

CoverageSummary coverage_summarize(Reach *reach)
{
    CoverageSummary summary = {.blocks = coverage_measure(reach, NULL).library.blocks};
    find_blocker(reach, &summary);
    find_unreached(reach, &summary);
    return summary;
}

void coverage_summary_clear(CoverageSummary *summary)
{
    g_free(summary->blocker);
    g_free(summary->unreached);
    *summary = (CoverageSummary){0};
}

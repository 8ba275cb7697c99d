#include "core/coverage/cases.h"

BlockView cases_edge_view(const Overlay *overlay, const Edge *edge)
{
    const BlockView *from = overlay_block(overlay, edge->from);
    BlockView view = *overlay_block(overlay, edge->to);
    view.seeds = MIN(view.seeds, from->seeds);
    if (view.state <= from->state)
        return view;
    /* The code is also reached in another way, as what follows the switch is. */
    view.state = from->state == STATE_FRONTIER ? STATE_REACHABLE : from->state;
    return view;
}

unsigned cases_count(const Edge *edge)
{
    return edge->n_cases + (edge->kind == EDGE_DEFAULT);
}

static bool is_covered(const Overlay *overlay, uint32_t block)
{
    return overlay_block(overlay, block)->state >= STATE_GAINED;
}

static bool is_uncertain(const Overlay *overlay, const Edge *edge)
{
    const Program *program = overlay_program(overlay);
    if (!is_covered(overlay, edge->from) || !is_covered(overlay, edge->to))
        return false;
    if (cases_count(edge) > 1)
        return true;
    const Function *function =
        program_function(program, program_block(program, edge->to)->function);
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_successors; j++) {
            const Edge *other = &block->successors[j];
            if (other != edge && other->to == edge->to && is_covered(overlay, block->index))
                return true;
        }
    }
    return false;
}

GArray *cases_list(CallRanking *ranking, const Block *block)
{
    const Overlay *overlay = call_ranking_overlay(ranking);
    GArray *cases = g_array_new(false, false, sizeof(SwitchCase));
    SwitchCase last = {0};
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *edge = &block->successors[i];
        SwitchCase row = {.edge = edge,
                          .view = cases_edge_view(overlay, edge),
                          .is_uncertain = is_uncertain(overlay, edge),
                          .hidden = call_ranking_hidden_behind(ranking, edge)};
        if (edge->kind == EDGE_DEFAULT)
            last = row;
        for (uint32_t j = 0; j < edge->n_cases; j++) {
            row.name = program_case_name(overlay_program(overlay), edge, j);
            row.value = edge->cases[j];
            g_array_append_val(cases, row);
        }
    }
    last.name = "default";
    last.is_default = true;
    if (last.edge)
        g_array_append_val(cases, last);
    return cases;
}

/* Where the code of its last case begins, or what follows it if it has no default. */
static uint32_t last_line_of(const Program *program, const Block *block)
{
    uint32_t line = block->end_line;
    for (uint32_t i = 0; i < block->n_successors; i++)
        line = MAX(line, program_block(program, block->successors[i].to)->end_line);
    return line;
}

const Block *cases_find_switch(const Program *program, const Function *function, uint32_t line)
{
    const Block *around = NULL, *next = NULL, *last = NULL;
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        if (!program_is_switch(program, block))
            continue;
        last = block;
        if (block->end_line > line && !next)
            next = block;
        else if (block->end_line <= line && line <= last_line_of(program, block))
            around = block;
    }
    if (around)
        return around;
    return next ? next : last;
}

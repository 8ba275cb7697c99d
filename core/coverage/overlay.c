#include "core/coverage/overlay.h"

#include "core/coverage/bypassed.h"
#include "core/coverage/execution_set.h"
#include "core/coverage/lines.h"

/* Only a #line directive leads further, and the lines of a gutter are held densely. */
#define MAX_LINE (1U << 22)

struct Overlay {
    const Program *program;
    BlockView *blocks;
    FunctionView *functions;
    GArray *bypasses;
};

static void raise_state(BlockView *view, BlockState state)
{
    view->state = MAX(view->state, state);
}

static void set_covered(BlockView *blocks, const ExecutionSet *executions)
{
    for (uint32_t block = 0; block < executions->graph->n_blocks; block++) {
        blocks[block].is_run = executions->marks[block] & MARKS_STOP;
        if (executions->marks[block] & MARK_HOST)
            blocks[block].state = STATE_HOST;
        else if (executions->marks[block] & MARK_SEEDED)
            blocks[block].state = STATE_GAINED;
        else if (executions->marks[block] & MARK_ON_PATH)
            blocks[block].state = STATE_REACHABLE;
    }
    for (unsigned t = 0; t < executions->seed_paths->len; t++) {
        const GArray *path = ((const SeedPath *)executions->seed_paths->pdata[t])->path;
        for (unsigned i = 0; i < path->len; i++)
            blocks[g_array_index(path, uint32_t, i)].seeds++;
    }
}

static void set_reachable(BlockView *blocks, const ExecutionSet *executions)
{
    g_autoptr(Rarity) rarity =
        rarity_new(executions->graph, executions->seeded_marks, executions->seed_paths);
    g_autoptr(Sweep) sweep = sweep_new(executions->graph, executions->marks);
    sweep_start_beyond(sweep, 0, executions->run);
    for (unsigned i = 0; i < executions->entries->len; i++)
        sweep_start_at(sweep, 0, g_array_index(executions->entries, uint32_t, i));
    size_t count;
    const SweepVisit *visits = sweep_run(sweep, &count);
    for (size_t i = 0; i < count; i++) {
        BlockView *view = &blocks[visits[i].block];
        view->state = STATE_REACHABLE;
        view->depth = visits[i].depth;
        view->weight = rarity_block_weight(rarity, visits[i].block);
    }
}

static void set_frontier(BlockView *blocks, const ExecutionSet *executions)
{
    const BlockGraph *graph = executions->graph;
    for (unsigned i = 0; i < executions->entries->len; i++)
        raise_state(&blocks[g_array_index(executions->entries, uint32_t, i)], STATE_FRONTIER);
    for (unsigned i = 0; i < executions->run->len; i++) {
        uint32_t block = g_array_index(executions->run, uint32_t, i);
        for (uint32_t a = graph->first[block]; a < graph->first[block + 1]; a++)
            if (blocks[graph->arcs[a].to].depth)
                raise_state(&blocks[graph->arcs[a].to], STATE_FRONTIER);
    }
}

static CheckMark mark_of(const Bypass *bypass)
{
    if (bypass->action == CHECK_WATCH)
        return CHECK_MARK_CHECKSUM;
    return bypass->is_checksum ? CHECK_MARK_BYPASSED_CHECKSUM : CHECK_MARK_BYPASS;
}

static void set_bypassed(Overlay *overlay, const Reach *reach, const char *point)
{
    overlay->bypasses = g_array_ref((GArray *)reach_bypasses(reach));
    for (unsigned i = 0; i < overlay->bypasses->len; i++) {
        const Bypass *bypass = &g_array_index(overlay->bypasses, Bypass, i);
        BlockView *view = &overlay->blocks[program_check(overlay->program, bypass->check)->block];
        view->check = MAX(view->check, mark_of(bypass));
    }
    g_autofree bool *is_bypassed = reach_bypassed_blocks(reach, point);
    for (uint32_t block = 0; block < program_n_blocks(overlay->program); block++)
        overlay->blocks[block].is_bypassed =
            is_bypassed[block] && overlay->blocks[block].state == STATE_GAINED;
}

static void add_block(FunctionView *sum, const BlockView *block)
{
    sum->blocks[block->state]++;
    sum->covered += block->state >= STATE_GAINED;
    sum->bypassed += block->is_bypassed;
    sum->reachable += block->state != STATE_OUT_OF_REACH;
    sum->weight += block->weight;
    if (block->depth && (!sum->depth || block->depth < sum->depth))
        sum->depth = block->depth;
}

static void sum_function(Overlay *overlay, const Function *function)
{
    FunctionView *sum = &overlay->functions[function->index];
    const BlockView *blocks = &overlay->blocks[function->first_block];
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        add_block(sum, &blocks[i]);
    }
    if (sum->blocks[STATE_GAINED])
        sum->state = STATE_GAINED;
    else
        sum->state = blocks[0].state;
}

static Overlay *overlay_of(const Reach *reach, const char *point, const ExecutionSet *executions)
{
    const Program *program = executions->graph->program;
    Overlay *overlay = g_new0(Overlay, 1);
    overlay->program = program;
    overlay->blocks = g_new0(BlockView, program_n_blocks(program) + 1);
    overlay->functions = g_new0(FunctionView, program_n_functions(program) + 1);
    set_covered(overlay->blocks, executions);
    set_reachable(overlay->blocks, executions);
    set_frontier(overlay->blocks, executions);
    set_bypassed(overlay, reach, point);
    for (uint32_t i = 0; i < program_n_functions(program); i++)
        sum_function(overlay, program_function(program, i));
    return overlay;
}

Overlay *overlay_new(Reach *reach, const char *point)
{
    g_autoptr(ExecutionSet) executions = execution_set_new(reach, point);
    return overlay_of(reach, point, executions);
}

Overlay *overlay_new_seed(Reach *reach, int64_t seed)
{
    const PointCoverage *point_coverage = NULL;
    const GArray *blocks = reach_seed_blocks(reach, seed, &point_coverage);
    g_autoptr(ExecutionSet) executions = execution_set_new_path(reach, point_coverage, blocks);
    return overlay_of(reach, NULL, executions);
}

Overlay *overlay_new_path(Reach *reach, const char *point, const GArray *blocks)
{
    const PointCoverage *point_coverage = NULL;
    if (point)
        point_coverage = reach_point_coverage(reach, point);
    g_autoptr(ExecutionSet) executions = execution_set_new_path(reach, point_coverage, blocks);
    return overlay_of(reach, point, executions);
}

void overlay_free(Overlay *overlay)
{
    if (!overlay)
        return;
    g_array_unref(overlay->bypasses);
    g_free(overlay->functions);
    g_free(overlay->blocks);
    g_free(overlay);
}

const BlockView *overlay_block(const Overlay *overlay, uint32_t block)
{
    return &overlay->blocks[block];
}

const FunctionView *overlay_function(const Overlay *overlay, uint32_t function)
{
    return &overlay->functions[function];
}

static void add_to_line(LineView *line, const BlockView *block)
{
    bool covered = block->state >= STATE_GAINED;
    line->partial |= line->has_code && covered != (line->state >= STATE_GAINED);
    if (covered)
        line->is_bypassed = block->is_bypassed && (line->is_bypassed || line->state < STATE_GAINED);
    line->has_code = true;
    line->state = MAX(line->state, block->state);
    line->seeds = MAX(line->seeds, block->seeds);
}

static void mark_checks(GArray *views, const Overlay *overlay, const char *file)
{
    for (unsigned i = 0; i < overlay->bypasses->len; i++) {
        const Bypass *bypass = &g_array_index(overlay->bypasses, Bypass, i);
        const Check *check = program_check(overlay->program, bypass->check);
        if (check->line >= views->len ||
            !g_str_equal(program_check_function(overlay->program, check)->file, file))
            continue;
        LineView *line = &g_array_index(views, LineView, check->line);
        line->check = MAX(line->check, mark_of(bypass));
    }
}

GArray *overlay_lines(const Overlay *overlay, const char *file)
{
    g_autoptr(GArray) lines = source_lines_list(overlay->program, file);
    GArray *views = g_array_new(FALSE, TRUE, sizeof(LineView));
    for (unsigned i = 0; i < lines->len; i++) {
        const SourceLine *line = &g_array_index(lines, SourceLine, i);
        if (line->line > MAX_LINE)
            break;
        g_array_set_size(views, line->line + 1);
        add_to_line(&g_array_index(views, LineView, line->line), &overlay->blocks[line->block]);
    }
    mark_checks(views, overlay, file);
    return views;
}

const GArray *overlay_bypasses(const Overlay *overlay)
{
    return overlay->bypasses;
}

const Program *overlay_program(const Overlay *overlay)
{
    return overlay->program;
}

GArray *overlay_covered_blocks(const Overlay *overlay)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t block = 0; block < program_n_blocks(overlay->program); block++) {
        if (overlay->blocks[block].state >= STATE_GAINED)
            g_array_append_val(blocks, block);
    }
    return blocks;
}

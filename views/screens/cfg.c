/* The CFG view. Its nodes are blocks. */
#include "views/dialogs/menu.h"
#include "views/draw/widgets.h"
#include "views/screens/graphs.h"
#include "views/screens/screens.h"

enum {
    MOST_CALL_CHOICES = 9
};

static const Function *function_of(const Program *program, uint32_t block)
{
    return program_function(program, program_block(program, block)->function);
}

static int double_or_halve(int extent, int steps)
{
    return CLAMP(steps > 0 ? extent * 2 : extent / 2, 1, GRAPH_WHOLE);
}

static uint32_t end_of_function(const Session *session, uint32_t centre, bool last)
{
    const Function *function = function_of(session->program, centre);
    GraphData data = session_graph_data(session);
    return cfg_shown_block(&data, function->first_block + (last ? function->n_blocks - 1 : 0));
}

static uint32_t blocks_of_function(const Program *program, uint32_t selected, uint32_t *first)
{
    const Function *function = function_of(program, selected);
    *first = function->first_block;
    return function->n_blocks;
}

static bool source_matches(const Session *session, uint32_t node, const char *needle)
{
    const Block *block = program_block(session->program, node);
    const char *file = function_of(session->program, node)->file;
    GraphData data = session_graph_data(session);
    for (uint32_t i = 0; i < block->n_lines && cfg_shown_block(&data, node) == node; i++) {
        if (view_text_has(sources_text(session->sources, file, block->lines[i]), needle))
            return true;
    }
    return false;
}

static uint32_t block_at_line(const Session *session, const Function *function, unsigned line)
{
    GraphData data = session_graph_data(session);
    return cfg_block_at_line(&data, function, line);
}

static void enter_callee(Workbench *workbench, const char *name)
{
    const Function *function = session_function(workbench_session(workbench), name, NULL);
    if (function)
        graphs_go_into(workbench_view(workbench), function->first_block);
}

static void add_callee(GPtrArray *callees, const Function *function)
{
    if (!g_ptr_array_find(callees, function, NULL))
        g_ptr_array_add(callees, (void *)function);
}

static GPtrArray *callees_of(const Session *session, const Block *block)
{
    GPtrArray *callees = g_ptr_array_new();
    for (uint32_t i = 0; i < block->n_calls; i++) {
        if (block->calls[i].callee != PROGRAM_NONE)
            add_callee(callees, program_function(session->program, block->calls[i].callee));
    }
    for (unsigned i = 0; i < session->indirect_calls->len; i++) {
        const IndirectCall *call = &g_array_index(session->indirect_calls, IndirectCall, i);
        if (call->block == block->index)
            add_callee(callees, program_function(session->program, call->function));
    }
    return callees;
}

static void follow_call(View *view, uint32_t node)
{
    const Block *block = program_block(view_session(view)->program, node);
    Workbench *workbench = view_workbench(view);
    g_autoptr(GPtrArray) callees = callees_of(view_session(view), block);
    if (callees->len == 0 && program_is_switch(view_session(view)->program, block)) {
        cases_open(view);
    } else if (callees->len == 0) {
        workbench_open(workbench, &source_view, NULL);
    } else if (callees->len == 1) {
        graphs_go_into(view, ((const Function *)callees->pdata[0])->first_block);
    } else {
        Menu *menu = menu_new(workbench, "Follow a call", NULL);
        for (unsigned i = 0; i < MIN(callees->len, MOST_CALL_CHOICES); i++) {
            const Function *callee = callees->pdata[i];
            widget_signature(menu_add(menu, (char)('1' + i), enter_callee, callee->display_name),
                             view_session(view)->program, callee);
        }
        menu_show(menu);
    }
}

static void add_coverage(View *view, const Function *centre, Line *title)
{
    const FunctionView *sums = overlay_function(view_session(view)->overlay, centre->index);
    line_add(title, ROLE_FAINT, "  %u/%u blocks", sums->covered, centre->n_blocks);
}

static void describe_node(Line *line, const Session *session, uint32_t node)
{
    describe_block(line, session, program_block(session->program, node));
}

static void load_cfg(View *view, Changes changes)
{
    static const GraphKind kind = {
        .model = &cfg_graph_model,
        .centre_follows_selection = true,
        .function_of = function_of,
        .widen = double_or_halve,
        .end = end_of_function,
        .searched = blocks_of_function,
        .matches = source_matches,
        .at_line = block_at_line,
        .enter = follow_call,
        .add_to_title = add_coverage,
        .describe = describe_node,
    };
    graphs_load(view, &kind, changes);
}

static void follow_selection(View *view, const Selection *selection)
{
    Graphs *graphs = view_state(view);
    GraphData data = session_graph_data(view_session(view));
    graphs->entered = 0;
    if (!selection->function)
        return;
    if (selection->block)
        graphs_go_to(view, cfg_shown_block(&data, selection->block->index));
    else if (selection->line || !graphs->placed || graphs->failure ||
             function_of(data.program, (uint32_t)graphs_selected(view)) != selection->function)
        graphs_go_to(view, cfg_block_at_line(&data, selection->function, selection->line));
}

static void block_selection(View *view, Selection *selection)
{
    if (!((const Graphs *)view_state(view))->placed)
        return;
    const Program *program = view_session(view)->program;
    const Block *block = program_block(program, (uint32_t)graphs_selected(view));
    *selection = (Selection){.function = program_function(program, block->function),
                             .line = block->end == BLOCK_BRANCHES ? block->end_line : block->line,
                             .block = block};
}

void cfg_open_for_row(View *view)
{
    if (view_row(view) != VIEW_NO_ROW)
        workbench_open(view_workbench(view), &cfg_view, NULL);
}

void cfg_take_branch(View *view, int edge_kind)
{
    Canvas *canvas = graphs_canvas(view);
    const Graph *graph = NULL;
    if (canvas)
        graph = canvas_graph(canvas);
    for (uint32_t i = 0; graph && i < graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(graph, i);
        if (edge->from == canvas_selected(canvas) && edge->key != GRAPH_NONE &&
            (int)program_edge(view_session(view)->program, edge->key)->kind == edge_kind) {
            canvas_select(canvas, edge->to);
            return;
        }
    }
}

const ViewOps cfg_view = {
    .name = "CFG",
    .short_name = "CFG",
    .scope = SCOPE_CFG,
    .hints = "enter=follow call,next-blocker=blocker,cases,overlay,zoom,edit,previous-place=back,"
             "minimap",
    .state_size = sizeof(Graphs),
    .load = load_cfg,
    .follow = follow_selection,
    .selection = block_selection,
    GRAPHS_OPERATIONS,
};

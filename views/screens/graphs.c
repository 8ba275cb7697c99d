/* The Call graph and CFG views: one canvas, with a trail of the places that were visited. */
#include "core/base/error.h"
#include "views/dialogs/menu.h"
#include "views/draw/widgets.h"
#include "views/graph/canvas.h"
#include "views/screens/screens.h"

enum {
    DEEPEST_CALLS = 8,
    MOST_CALL_CHOICES = 9
};

typedef struct {
    uint64_t centre, selected;
} Place;

typedef struct {
    Canvas *canvas;
    bool placed;
    Place place;  /* what is shown, or is being laid out */
    bool pending; /* the latter */
    char *failure;
    int extent;
    bool compact;
    GArray *unfolded;
    unsigned indirect_calls; /* how many were known */
    GArray *trail[2];        /* of Place: back, and forward */
    unsigned entered;        /* steps of the trail that were taken since the view was opened */
} Graphs;

typedef struct {
    Graph *graph;
    Layout *layout;
    bool steady;
} Drawing;

static bool is_cfg(const View *view)
{
    return view_ops(view) == &cfg_view;
}

static const Scene *scene_of(const View *view)
{
    return is_cfg(view) ? &cfg_scene : &calls_scene;
}

/* NULL while what the canvas has is not what was last asked for. */
static Graph *shown_graph(View *view)
{
    const Graphs *graphs = view_state(view);
    return graphs->pending || graphs->failure ? NULL : canvas_graph(graphs->canvas);
}

static uint64_t selected_key(View *view)
{
    const Graphs *graphs = view_state(view);
    const Graph *graph = shown_graph(view);
    return graph ? graph_node(graph, canvas_selected(graphs->canvas))->key : graphs->place.selected;
}

static const Function *function_of(View *view, uint64_t key)
{
    const Program *program = view_session(view)->program;
    uint32_t index = (uint32_t)key;
    return program_function(program,
                            is_cfg(view) ? program_block(program, index)->function : index);
}

static void refresh_cards(View *view)
{
    Graph *graph = canvas_graph(((Graphs *)view_state(view))->canvas);
    SceneData data = session_scene(view_session(view));
    if (graph)
        scene_of(view)->refresh(graph, &data);
}

static bool lay_out(const Work *work, void *data, GError **error)
{
    Drawing *drawing = data;
    drawing->layout = layout_new(drawing->graph, work->task, error);
    return drawing->layout != NULL;
}

static void take_drawing(void *view, void *data)
{
    Graphs *graphs = view_state(view);
    Drawing *drawing = data;
    graphs->pending = false;
    canvas_show(graphs->canvas, g_steal_pointer(&drawing->graph), g_steal_pointer(&drawing->layout),
                graphs->place.selected, drawing->steady);
    view_notify(view, CHANGED_COVERAGE);
}

static void note_failure(void *view, const GError *error)
{
    Graphs *graphs = view_state(view);
    graphs->pending = false;
    bool cancelled = g_error_matches(error, VIVO_ERROR, VIVO_ERROR_CANCELLED);
    graphs->failure = g_strdup(cancelled ? "The layout was cancelled." : error->message);
}

static void free_drawing(void *data)
{
    Drawing *drawing = data;
    graph_free(drawing->graph);
    layout_free(drawing->layout);
    g_free(drawing);
}

static void request_drawing(View *view, Place place, bool steady)
{
    static const JobOps job = {.storeless = true,
                               .revocable = true,
                               .run = lay_out,
                               .done = take_drawing,
                               .failed = note_failure,
                               .free = free_drawing};
    Graphs *graphs = view_state(view);
    SceneData data = session_scene(view_session(view));
    SceneRequest request = {place.centre, graphs->extent, graphs->compact, graphs->unfolded};
    Drawing *drawing = g_new0(Drawing, 1);
    *drawing = (Drawing){.graph = scene_of(view)->build(&data, &request), .steady = steady};
    if (graph_find(drawing->graph, place.selected) == GRAPH_NONE)
        place.selected = place.centre;
    graphs->place = place;
    graphs->placed = graphs->pending = true;
    g_clear_pointer(&graphs->failure, g_free);
    view_start_job(view, &job, drawing, "laying out the graph");
}

static void redraw_in_place(View *view)
{
    const Graphs *graphs = view_state(view);
    uint64_t selected = (uint32_t)selected_key(view);
    if (graphs->placed)
        request_drawing(view, (Place){is_cfg(view) ? selected : graphs->place.centre, selected},
                        true);
}

/* A CFG that has the block already, away from its edge, need not be laid out again. */
static void show_place(View *view, Place place)
{
    Graphs *graphs = view_state(view);
    const Graph *graph = shown_graph(view);
    uint32_t node = graph ? graph_find(graph, place.selected) : GRAPH_NONE;
    bool reusable =
        node != GRAPH_NONE &&
        (is_cfg(view) ? graph_find(graph, place.selected | SCENE_FOLD_AFTER) == GRAPH_NONE
                      : place.centre == graphs->place.centre);
    if (!reusable) {
        if (is_cfg(view) && graphs->placed &&
            function_of(view, place.centre) != function_of(view, graphs->place.centre))
            graphs->extent = cfg_scene.default_extent;
        request_drawing(view, place, false);
    } else if (node != canvas_selected(graphs->canvas)) {
        canvas_select(graphs->canvas, node);
        canvas_centre(graphs->canvas);
    }
}

/* Returns false if it is there already. */
static bool go_to(View *view, uint64_t key)
{
    Graphs *graphs = view_state(view);
    Place here = {graphs->place.centre, selected_key(view)};
    if (graphs->placed && !graphs->failure && key == here.selected &&
        (is_cfg(view) || key == here.centre))
        return false;
    if (graphs->placed)
        g_array_append_val(graphs->trail[0], here);
    g_array_set_size(graphs->trail[1], 0);
    show_place(view, (Place){key, key});
    return true;
}

static void go_into(View *view, uint64_t key)
{
    ((Graphs *)view_state(view))->entered += go_to(view, key);
}

void graphs_retrace(View *view, int direction)
{
    Graphs *graphs = view_state(view);
    GArray *from = graphs->trail[direction > 0], *to = graphs->trail[direction < 0];
    if (from->len == 0) {
        workbench_say(view_workbench(view), ROLE_FAINT, "this is the %s place that was visited",
                      direction < 0 ? "first" : "last");
        return;
    }
    Place here = {graphs->place.centre, selected_key(view)};
    Place there = g_array_index(from, Place, from->len - 1);
    g_array_set_size(from, from->len - 1);
    g_array_append_val(to, here);
    graphs->entered = MAX((int)graphs->entered + direction, 0);
    show_place(view, there);
}

static bool go_back(View *view)
{
    if (((Graphs *)view_state(view))->entered == 0)
        return false;
    graphs_retrace(view, -1);
    return true;
}

static void load_graphs(View *view, Changes changes)
{
    Graphs *graphs = view_state(view);
    if (!graphs->canvas) {
        graphs->canvas = canvas_new();
        graphs->extent = scene_of(view)->default_extent;
        graphs->unfolded = g_array_new(false, false, sizeof(uint64_t));
        graphs->trail[0] = g_array_new(false, false, sizeof(Place));
        graphs->trail[1] = g_array_new(false, false, sizeof(Place));
    }
    if (changes & (CHANGED_COVERAGE | CHANGED_CONFIG | CHANGED_FINDINGS))
        refresh_cards(view);
    /* A new mark makes a title longer, and a new indirect call adds an arrow. */
    bool new_calls = graphs->indirect_calls != view_session(view)->indirect_calls->len;
    graphs->indirect_calls = view_session(view)->indirect_calls->len;
    if (!is_cfg(view) && (new_calls || changes & (CHANGED_CONFIG | CHANGED_FINDINGS)))
        redraw_in_place(view);
}

static void clear_graphs(View *view)
{
    Graphs *graphs = view_state(view);
    canvas_free(graphs->canvas);
    g_free(graphs->failure);
    g_clear_pointer(&graphs->unfolded, g_array_unref);
    g_clear_pointer(&graphs->trail[0], g_array_unref);
    g_clear_pointer(&graphs->trail[1], g_array_unref);
}

static void follow_subject(View *view, const Subject *subject)
{
    Graphs *graphs = view_state(view);
    SceneData data = session_scene(view_session(view));
    const Function *function = subject->function;
    graphs->entered = 0;
    if (!function)
        return;
    if (!is_cfg(view))
        go_to(view, function->index);
    else if (subject->block)
        go_to(view, cfg_shown_block(&data, subject->block->index));
    else if (subject->line || !graphs->placed || graphs->failure ||
             function_of(view, selected_key(view)) != function)
        go_to(view, cfg_block_at_line(&data, function, subject->line));
}

static void graph_subject(View *view, Subject *subject)
{
    if (!((Graphs *)view_state(view))->placed)
        return;
    uint64_t key = selected_key(view);
    const Function *function = function_of(view, key);
    if (is_cfg(view)) {
        const Block *block = program_block(view_session(view)->program, (uint32_t)key);
        unsigned line = block->end == BLOCK_BRANCHES ? block->end_line : block->line;
        *subject = (Subject){.function = function, .line = line, .block = block};
    } else if (function != subject->function) {
        *subject = (Subject){.function = function};
    }
}

static void enter_callee(Workbench *workbench, const char *name)
{
    const Function *function = session_function(workbench_session(workbench), name, NULL);
    if (function)
        go_into(workbench_view(workbench), function->first_block);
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

static void follow_call(View *view, const Block *block)
{
    Workbench *workbench = view_workbench(view);
    g_autoptr(GPtrArray) callees = callees_of(view_session(view), block);
    if (callees->len == 0) {
        workbench_open(workbench, &source_view, NULL);
    } else if (callees->len == 1) {
        go_into(view, ((const Function *)callees->pdata[0])->first_block);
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

static void open_fold(View *view, uint64_t key)
{
    Graphs *graphs = view_state(view);
    if (!is_cfg(view))
        g_array_append_val(graphs->unfolded, key);
    else if ((uint32_t)key == graphs->place.centre)
        graphs->extent = MIN(graphs->extent * 2, SCENE_WHOLE);
    redraw_in_place(view);
}

static void enter_node(View *view)
{
    const Graphs *graphs = view_state(view);
    uint64_t key = selected_key(view);
    if (!graphs->placed)
        return;
    if (graphs->failure)
        redraw_in_place(view);
    else if (scene_is_fold(key))
        open_fold(view, key);
    else if (is_cfg(view))
        follow_call(view, program_block(view_session(view)->program, (uint32_t)key));
    else if (key != graphs->place.centre)
        go_into(view, key);
    else
        workbench_open(view_workbench(view), &cfg_view, NULL);
}

/* NULL while there is nothing to move on. */
static Canvas *canvas_of(View *view)
{
    return shown_graph(view) ? ((Graphs *)view_state(view))->canvas : NULL;
}

static void scroll_canvas(View *view, int columns, int rows)
{
    if (canvas_of(view))
        canvas_pan(canvas_of(view), columns, rows);
}

static Spot direction_of(Motion motion)
{
    return (Spot){(motion == MOTION_RIGHT) - (motion == MOTION_LEFT),
                  (motion == MOTION_DOWN || motion == MOTION_PAGE_DOWN) -
                      (motion == MOTION_UP || motion == MOTION_PAGE_UP)};
}

void graphs_pan(View *view, int motion)
{
    Spot direction = direction_of(motion);
    Spot size = canvas_size(((Graphs *)view_state(view))->canvas);
    scroll_canvas(view, direction.x * size.x / 4, direction.y * size.y / 4);
}

static void go_to_end(View *view, bool last)
{
    const Graphs *graphs = view_state(view);
    const Function *function = function_of(view, graphs->place.centre);
    uint32_t block = function->first_block + (last ? function->n_blocks - 1 : 0);
    SceneData data = session_scene(view_session(view));
    uint64_t key = is_cfg(view) ? cfg_shown_block(&data, block) : graphs->place.centre;
    show_place(view, (Place){key, key});
}

static bool move_selection(View *view, Motion motion)
{
    Canvas *canvas = canvas_of(view);
    Spot direction = direction_of(motion);
    if (!canvas)
        return true;
    if (motion == MOTION_FIRST || motion == MOTION_LAST)
        go_to_end(view, motion == MOTION_LAST);
    else if (motion == MOTION_PAGE_UP || motion == MOTION_PAGE_DOWN)
        canvas_pan(canvas, 0, direction.y * (canvas_size(canvas).y - 2));
    else
        canvas_step(canvas, direction.x, direction.y);
    return true;
}

void graphs_centre(View *view)
{
    if (canvas_of(view))
        canvas_centre(canvas_of(view));
}

void graphs_toggle_minimap(View *view)
{
    canvas_toggle_minimap(((Graphs *)view_state(view))->canvas);
}

void graphs_zoom(View *view)
{
    Graphs *graphs = view_state(view);
    graphs->compact = !graphs->compact;
    redraw_in_place(view);
}

void graphs_widen(View *view, int steps)
{
    Graphs *graphs = view_state(view);
    int doubled = steps > 0 ? graphs->extent * 2 : graphs->extent / 2;
    graphs->extent = is_cfg(view) ? CLAMP(doubled, 1, SCENE_WHOLE)
                                  : CLAMP(graphs->extent + steps, 1, DEEPEST_CALLS);
    redraw_in_place(view);
}

void graphs_next_node(View *view, int direction)
{
    Canvas *canvas = canvas_of(view);
    uint32_t count = canvas ? canvas_graph(canvas)->nodes->len : 0;
    if (canvas)
        canvas_select(canvas, (canvas_selected(canvas) + count + direction) % count);
}

void graphs_take_branch(View *view, int edge_kind)
{
    const Graph *graph = shown_graph(view);
    for (uint32_t i = 0; graph && i < graph->edges->len; i++) {
        const GraphEdge *edge = graph_edge(graph, i);
        if (edge->from == canvas_selected(canvas_of(view)) && edge->key != GRAPH_NONE &&
            (int)program_edge(view_session(view)->program, edge->key)->kind == edge_kind) {
            canvas_select(canvas_of(view), edge->to);
            return;
        }
    }
}

static bool node_has(View *view, uint32_t key, const char *needle)
{
    const Session *session = view_session(view);
    const Function *function = function_of(view, key);
    if (!is_cfg(view))
        return view_text_has(function->display_name, needle);
    const Block *block = program_block(session->program, key);
    SceneData data = session_scene(session);
    for (uint32_t i = 0; i < block->n_lines && cfg_shown_block(&data, key) == key; i++) {
        if (view_text_has(sources_text(session->sources, function->file, block->lines[i]), needle))
            return true;
    }
    return false;
}

/* Among the blocks of the function, or the functions of the program: first those that are drawn. */
static bool search_nodes(View *view, const char *needle, int direction)
{
    if (!((Graphs *)view_state(view))->placed)
        return false;
    const Graph *graph = shown_graph(view);
    const Function *function = function_of(view, selected_key(view));
    uint32_t first = is_cfg(view) ? function->first_block : 0;
    uint32_t count =
        is_cfg(view) ? function->n_blocks : program_n_functions(view_session(view)->program);
    uint32_t start = (uint32_t)selected_key(view) - first;
    for (int drawn_only = graph && direction == 0; drawn_only >= 0; drawn_only--) {
        for (uint32_t i = direction != 0; i <= count; i++) {
            uint32_t key = first + (start + (direction < 0 ? count - i : i)) % count;
            uint32_t node = graph ? graph_find(graph, key) : GRAPH_NONE;
            if ((drawn_only && node == GRAPH_NONE) || !node_has(view, key, needle))
                continue;
            if (node != GRAPH_NONE)
                canvas_select(canvas_of(view), node);
            else
                go_to(view, key);
            return true;
        }
    }
    return false;
}

static void click_node(View *view, int x, int y)
{
    if (canvas_of(view) && canvas_click(canvas_of(view), x, y - 1))
        enter_node(view);
}

static void draw_heading(View *view, Area area)
{
    const Graphs *graphs = view_state(view);
    const Function *function = function_of(view, graphs->place.centre);
    g_autofree char *lens = session_describe_lens(view_session(view));
    g_autoptr(Line) title =
        line_add_text(line_new(), ROLE_NAME | STYLE_BOLD, function->display_name);
    if (is_cfg(view)) {
        const FunctionView *sums = overlay_function(view_session(view)->overlay, function->index);
        line_add(title, ROLE_FAINT, "  %u/%u blocks", sums->covered, function->n_blocks);
    } else {
        line_add(title, ROLE_FAINT, "  depth %d", graphs->extent);
    }
    widget_rule(area, title, lens);
}

static void draw_footing(View *view, Area row)
{
    const Session *session = view_session(view);
    uint64_t key = selected_key(view);
    g_autoptr(Line) line = line_new();
    if (scene_is_fold(key))
        line_add_text(line_add_text(line, ROLE_KEY, "Enter"), ROLE_TEXT, " unfolds");
    else if (is_cfg(view))
        describe_block(line, session, program_block(session->program, (uint32_t)key));
    else
        describe_function(line, session, function_of(view, key));
    widget_rule(row, line, NULL);
}

static void draw_graphs(View *view, Area area)
{
    const Graphs *graphs = view_state(view);
    Area window = area_part(area, 0, 1, area.width, area.height - 2);
    g_autoptr(Page) page = page_new();
    if (!graphs->placed) {
        page_add(page, ROLE_TEXT, "No function is selected. Press 2 and choose one.");
    } else if (graphs->failure) {
        page_add_text(page, ROLE_WARNING, 0, area.width - 4, graphs->failure);
        widget_key_line(page, "Enter", "tries again");
        widget_key_line(page, "-", "shows less of the graph");
    } else if (canvas_graph(graphs->canvas)) {
        canvas_draw(graphs->canvas, window);
        area_mark(window, view_needle(view));
    }
    area_page(area_part(window, 3, 1, area.width - 3, window.height), page, 0);
    if (graphs->placed) {
        draw_heading(view, area);
        draw_footing(view, area_row(area, area.height - 1));
    }
}

#define GRAPH_OPERATIONS                                                               \
    .state_size = sizeof(Graphs), .needs_program = true, .load = load_graphs,          \
    .clear = clear_graphs, .follow = follow_subject, .subject = graph_subject,         \
    .enter = enter_node, .back = go_back, .draw = draw_graphs, .move = move_selection, \
    .scroll = scroll_canvas, .click = click_node, .search = search_nodes

const ViewOps calls_view = {
    .name = "Calls",
    .scope = SCOPE_CALLS,
    .hints = "enter=go in,wider=deeper,zoom,previous-place=back,tag,overlay,minimap,search",
    GRAPH_OPERATIONS,
};

const ViewOps cfg_view = {
    .name = "CFG",
    .scope = SCOPE_CFG,
    .hints = "enter=follow call,next-blocker=blocker,overlay,zoom,edit,previous-place=back,minimap",
    GRAPH_OPERATIONS,
};

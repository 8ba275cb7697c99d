#include "views/screens/graphs.h"

#include "core/base/error.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

enum {
    ROWS_BEFORE_DRAWING = 19, /* as in the smallest terminal */
    /* A message may take this many rows from the graph without a new layout. */
    SPARE_ROWS = 1
};

typedef struct {
    Graph *graph;
    Layout *layout;
    bool steady;
} Drawing;

static const GraphKind *kind_of(const View *view)
{
    return ((const Graphs *)view_state(view))->kind;
}

/* NULL while what the canvas has is not what was last asked for. */
static Graph *shown_graph(View *view)
{
    const Graphs *graphs = view_state(view);
    if (graphs->pending || graphs->failure)
        return NULL;
    return canvas_graph(graphs->canvas);
}

uint64_t graphs_selected(View *view)
{
    const Graphs *graphs = view_state(view);
    const Graph *graph = shown_graph(view);
    if (graph)
        return graph_node(graph, canvas_selected(graphs->canvas))->key;
    return graphs->place.selected;
}

static const Function *function_of(View *view, uint64_t key)
{
    return kind_of(view)->function_of(view_session(view)->program, (uint32_t)key);
}

static void refresh_cards(View *view)
{
    Graph *graph = canvas_graph(((Graphs *)view_state(view))->canvas);
    GraphData data = session_graph_data(view_session(view));
    if (graph)
        kind_of(view)->model->refresh(graph, &data);
}

static bool lay_out(const JobContext *context, void *data, GError **error)
{
    Drawing *drawing = data;
    drawing->layout = layout_new(drawing->graph, context->task, error);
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

static void request_drawing(View *view, GraphPlace place, bool steady)
{
    static const JobOps job = {.needs_no_store = true,
                               .revocable = true,
                               .run = lay_out,
                               .done = take_drawing,
                               .failed = note_failure,
                               .free = free_drawing};
    Graphs *graphs = view_state(view);
    GraphData data = session_graph_data(view_session(view));
    GraphRequest request = {.centre = place.centre,
                            .extent = graphs->extent,
                            .compact = graphs->compact,
                            .unfolded = graphs->unfolded,
                            .all_calls = graphs->all_calls,
                            .width = graphs->room.x,
                            .height = graphs->room.y};
    Drawing *drawing = g_new0(Drawing, 1);
    *drawing = (Drawing){.graph = kind_of(view)->model->build(&data, &request), .steady = steady};
    if (graph_find(drawing->graph, place.selected) == GRAPH_NONE)
        place.selected = place.centre;
    graphs->place = place;
    graphs->placed = graphs->pending = true;
    g_clear_pointer(&graphs->failure, g_free);
    view_start_job(view, &job, drawing, "laying out the graph");
}

void graphs_redraw(View *view)
{
    const Graphs *graphs = view_state(view);
    uint64_t selected = graph_model_owner(graphs_selected(view));
    if (graphs->placed)
        request_drawing(
            view,
            (GraphPlace){graphs->kind->centre_follows_selection ? selected : graphs->place.centre,
                         selected},
            true);
}

/* A graph whose centre follows the selection is not laid out again if it has the node already, with
 * all its successors. */
static void show_place(View *view, GraphPlace place)
{
    Graphs *graphs = view_state(view);
    const Graph *graph = shown_graph(view);
    uint32_t node = GRAPH_NONE;
    if (graph)
        node = graph_find(graph, place.selected);
    bool reusable = node != GRAPH_NONE;
    if (reusable && graphs->kind->centre_follows_selection)
        reusable = graph_find(graph, place.selected | GRAPH_FOLD_AFTER) == GRAPH_NONE;
    else if (reusable)
        reusable = place.centre == graphs->place.centre;
    if (!reusable) {
        if (graphs->placed &&
            function_of(view, place.centre) != function_of(view, graphs->place.centre)) {
            graphs->extent = graphs->kind->model->default_extent;
            g_array_set_size(graphs->unfolded, 0);
        }
        request_drawing(view, place, false);
    } else if (node != canvas_selected(graphs->canvas)) {
        canvas_select(graphs->canvas, node);
        canvas_centre(graphs->canvas);
    }
}

bool graphs_go_to(View *view, uint64_t key)
{
    Graphs *graphs = view_state(view);
    GraphPlace here = {graphs->place.centre, graphs_selected(view)};
    if (graphs->placed && !graphs->failure && key == here.selected &&
        (graphs->kind->centre_follows_selection || key == here.centre))
        return false;
    if (graphs->placed)
        g_array_append_val(graphs->trail[0], here);
    g_array_set_size(graphs->trail[1], 0);
    show_place(view, (GraphPlace){key, key});
    return true;
}

void graphs_go_into(View *view, uint64_t key)
{
    ((Graphs *)view_state(view))->entered += graphs_go_to(view, key);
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
    GraphPlace here = {graphs->place.centre, graphs_selected(view)};
    GraphPlace there = g_array_index(from, GraphPlace, from->len - 1);
    g_array_set_size(from, from->len - 1);
    g_array_append_val(to, here);
    graphs->entered = MAX((int)graphs->entered + direction, 0);
    show_place(view, there);
}

bool graphs_back(View *view)
{
    if (((Graphs *)view_state(view))->entered == 0)
        return false;
    graphs_retrace(view, -1);
    return true;
}

void graphs_load(View *view, const GraphKind *kind, Changes changes)
{
    Graphs *graphs = view_state(view);
    if (!graphs->canvas) {
        graphs->kind = kind;
        graphs->canvas = canvas_new();
        graphs->extent = kind_of(view)->model->default_extent;
        graphs->room = (Position){workbench_width(view_workbench(view)), ROWS_BEFORE_DRAWING};
        graphs->unfolded = g_array_new(false, false, sizeof(uint64_t));
        graphs->trail[0] = g_array_new(false, false, sizeof(GraphPlace));
        graphs->trail[1] = g_array_new(false, false, sizeof(GraphPlace));
    }
    if (changes & (CHANGED_COVERAGE | CHANGED_CONFIG | CHANGED_FINDINGS))
        refresh_cards(view);
}

void graphs_clear(View *view)
{
    Graphs *graphs = view_state(view);
    canvas_free(graphs->canvas);
    g_free(graphs->failure);
    g_clear_pointer(&graphs->unfolded, g_array_unref);
    g_clear_pointer(&graphs->trail[0], g_array_unref);
    g_clear_pointer(&graphs->trail[1], g_array_unref);
}

static void open_fold(View *view, uint64_t key)
{
    Graphs *graphs = view_state(view);
    if (!graphs->kind->centre_follows_selection)
        g_array_append_val(graphs->unfolded, key);
    else if ((uint32_t)key == graphs->place.centre)
        graphs->extent = MIN(graphs->extent * 2, GRAPH_WHOLE);
    graphs_redraw(view);
}

void graphs_enter(View *view)
{
    const Graphs *graphs = view_state(view);
    uint64_t key = graphs_selected(view);
    if (!graphs->placed)
        return;
    if (graphs->failure)
        graphs_redraw(view);
    else if (key & GRAPH_FOLD_CASES)
        cases_open(view);
    else if (graph_model_is_fold(key))
        open_fold(view, key);
    else
        graphs->kind->enter(view, (uint32_t)key);
}

Canvas *graphs_canvas(View *view)
{
    if (!shown_graph(view))
        return NULL;
    return ((Graphs *)view_state(view))->canvas;
}

void graphs_scroll(View *view, int columns, int rows)
{
    if (graphs_canvas(view))
        canvas_pan(graphs_canvas(view), columns, rows);
}

static Position direction_of(Motion motion)
{
    return (Position){(motion == MOTION_RIGHT) - (motion == MOTION_LEFT),
                      (motion == MOTION_DOWN || motion == MOTION_PAGE_DOWN) -
                          (motion == MOTION_UP || motion == MOTION_PAGE_UP)};
}

void graphs_pan(View *view, int motion)
{
    Position direction = direction_of(motion);
    Position size = canvas_size(((Graphs *)view_state(view))->canvas);
    graphs_scroll(view, direction.x * size.x / 4, direction.y * size.y / 4);
}

static void go_to_end(View *view, bool last)
{
    const Graphs *graphs = view_state(view);
    uint64_t key = graphs->kind->end(view_session(view), (uint32_t)graphs->place.centre, last);
    show_place(view, (GraphPlace){key, key});
}

bool graphs_move(View *view, Motion motion)
{
    Canvas *canvas = graphs_canvas(view);
    Position direction = direction_of(motion);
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
    if (graphs_canvas(view))
        canvas_centre(graphs_canvas(view));
}

void graphs_toggle_minimap(View *view)
{
    canvas_toggle_minimap(((Graphs *)view_state(view))->canvas);
}

void graphs_zoom(View *view)
{
    Graphs *graphs = view_state(view);
    graphs->compact = !graphs->compact;
    graphs_redraw(view);
}

void graphs_widen(View *view, int steps)
{
    Graphs *graphs = view_state(view);
    int extent = graphs->extent;
    if (extent == GRAPH_FITTING)
        extent = canvas_graph(graphs->canvas) ? canvas_graph(graphs->canvas)->depth : 1;
    graphs->extent = graphs->kind->widen(extent, steps);
    graphs_redraw(view);
}

void graphs_next_node(View *view, int direction)
{
    Canvas *canvas = graphs_canvas(view);
    if (!canvas)
        return;
    uint32_t count = canvas_graph(canvas)->nodes->len;
    canvas_select(canvas, (canvas_selected(canvas) + count + direction) % count);
}

/* The first search begins with the nodes that are drawn. */
bool graphs_search(View *view, const char *needle, int direction)
{
    if (!((Graphs *)view_state(view))->placed)
        return false;
    const Graph *graph = shown_graph(view);
    const Session *session = view_session(view);
    uint32_t first;
    uint32_t count =
        kind_of(view)->searched(session->program, (uint32_t)graphs_selected(view), &first);
    uint32_t start = (uint32_t)graphs_selected(view) - first;
    for (int drawn_only = graph && direction == 0; drawn_only >= 0; drawn_only--) {
        for (uint32_t i = direction != 0; i <= count; i++) {
            uint32_t key = first + (start + (direction < 0 ? count - i : i)) % count;
            uint32_t node = GRAPH_NONE;
            if (graph)
                node = graph_find(graph, key);
            if ((drawn_only && node == GRAPH_NONE) || !kind_of(view)->matches(session, key, needle))
                continue;
            if (node != GRAPH_NONE)
                canvas_select(graphs_canvas(view), node);
            else
                graphs_go_to(view, key);
            return true;
        }
    }
    return false;
}

void graphs_go_to_line(View *view, unsigned line)
{
    const Graphs *graphs = view_state(view);
    if (!graphs->placed)
        return;
    const Function *shown = function_of(view, graphs_selected(view)), *function = shown;
    if (line < shown->line || line > shown->last_line)
        function = session_function_at(view_session(view), shown->file, line);
    if (function)
        graphs_go_to(view, graphs->kind->at_line(view_session(view), function, line));
    else
        workbench_say(view_workbench(view), ROLE_WARNING,
                      "line %u of %s is in no function; this one has %u to %u", line, shown->file,
                      shown->line, shown->last_line);
}

void graphs_click(View *view, int x, int y)
{
    if (graphs_canvas(view) && canvas_click(graphs_canvas(view), x, y - 1))
        graphs_enter(view);
}

static void draw_heading(View *view, Area area)
{
    const Graphs *graphs = view_state(view);
    const Function *function = function_of(view, graphs->place.centre);
    g_autofree char *coverage_filter = session_describe_coverage_filter(view_session(view));
    g_autoptr(Line) title =
        line_add_text(line_new(), ROLE_NAME | STYLE_BOLD, function->display_name);
    graphs->kind->add_to_title(view, function, title);
    widget_rule(area, title, coverage_filter);
}

static void draw_footer(View *view, Area row)
{
    const Session *session = view_session(view);
    uint64_t key = graphs_selected(view);
    g_autoptr(Line) line = line_new();
    if (key & GRAPH_FOLD_CASES)
        line_add_text(line_add_text(line, ROLE_KEY, "Enter"), ROLE_TEXT, " lists all cases");
    else if (graph_model_is_fold(key))
        line_add_text(line_add_text(line, ROLE_KEY, "Enter"), ROLE_TEXT, " unfolds");
    else
        kind_of(view)->describe(line, session, (uint32_t)key);
    widget_rule(row, line, NULL);
}

static void fit_to_window(View *view, Area window)
{
    Graphs *graphs = view_state(view);
    Position room = {MAX(window.width, 1), MAX(window.height - SPARE_ROWS, 1)};
    if (graphs->kind->model->default_extent != GRAPH_FITTING ||
        (room.x == graphs->room.x && ABS(room.y - graphs->room.y) <= SPARE_ROWS))
        return;
    graphs->room = room;
    graphs_redraw(view);
}

void graphs_draw(View *view, Area area)
{
    const Graphs *graphs = view_state(view);
    Area window = area_part(area, 0, 1, area.width, area.height - 2);
    fit_to_window(view, window);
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
        draw_footer(view, area_row(area, area.height - 1));
    }
}

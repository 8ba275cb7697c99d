/* The Source view: the file as it was built, with coverage in the gutter. */
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

enum {
    SEEDS_WIDTH = 5,
    MARKS_WIDTH = 4
};

typedef struct {
    char *file;
    GArray *coverage;   /* of LineView */
    const Block *block; /* that was followed here, while the cursor stays on its line */
} Source;

static size_t count_lines(View *view)
{
    const Source *source = view_state(view);
    if (!source->file)
        return 0;
    return sources_line_count(view_session(view)->sources, source->file);
}

static void load_source(View *view, Changes changes)
{
    Source *source = view_state(view);
    if (!source->file || !(changes & CHANGED_COVERAGE))
        return;
    g_clear_pointer(&source->coverage, g_array_unref);
    source->coverage = overlay_lines(view_session(view)->overlay, source->file);
}

static void clear_source(View *view)
{
    Source *source = view_state(view);
    g_free(source->file);
    g_clear_pointer(&source->coverage, g_array_unref);
}

static void follow_selection(View *view, const Selection *selection)
{
    Source *source = view_state(view);
    const char *file = selection->file;
    if (!file && !selection->function)
        return;
    if (!file)
        file = selection->function->file;
    if (g_strcmp0(file, source->file) != 0) {
        g_free(source->file);
        source->file = g_strdup(file);
        load_source(view, CHANGED_COVERAGE);
        view_rows_changed(view);
    }
    unsigned line = selection->line;
    if (line == 0 && selection->function)
        line = selection->function->line;
    view_select(view, CLAMP(line, 1, MAX(count_lines(view), 1)) - 1);
    source->block = selection->block;
}

static void forget_block(View *view)
{
    ((Source *)view_state(view))->block = NULL;
}

static const Function *function_at_cursor(View *view)
{
    const Source *source = view_state(view);
    if (view_row(view) == VIEW_NO_ROW)
        return NULL;
    return session_function_at(view_session(view), source->file, view_row(view) + 1);
}

static void source_selection(View *view, Selection *selection)
{
    const Source *source = view_state(view);
    if (view_row(view) != VIEW_NO_ROW)
        *selection =
            (Selection){function_at_cursor(view), source->file, view_row(view) + 1, source->block};
}

static bool has_finding(const Session *session, const char *file, unsigned number)
{
    for (unsigned i = 0; i < session->findings->len; i++) {
        const Finding *finding = session->findings->pdata[i];
        if (finding->line == number && finding->state == FINDING_OPEN &&
            !g_strcmp0(finding->file, file))
            return true;
    }
    return false;
}

static const LineView *coverage_at(const Source *source, size_t number)
{
    static const LineView none = {0};
    if (!source->coverage || number >= source->coverage->len)
        return &none;
    return &g_array_index(source->coverage, LineView, number);
}

static void add_gutter(Line *line, const Source *source, unsigned number)
{
    const LineView *coverage = coverage_at(source, number);
    const StateLook *look = look_of_code(coverage->state, coverage->is_bypassed);
    g_autoptr(Line) seeds = line_new();
    if (coverage->seeds)
        widget_count(seeds, ROLE_FAINT, coverage->seeds);
    line_repeat(line, ROLE_TEXT, " ", SEEDS_WIDTH - line_width(seeds));
    line_append(line, seeds);
    line_add(line, look->style, " %s", coverage->has_code ? look->glyph : " ");
    if (coverage->check)
        line_add_text(line, look_of_check(coverage->check)->style | STYLE_BOLD,
                      look_of_check(coverage->check)->glyph);
    else
        line_add_text(line, ROLE_FRONTIER, coverage->partial ? "►" : " ");
}

static int number_width(View *view)
{
    return g_snprintf(NULL, 0, "%zu", count_lines(view));
}

static int gutter_width(View *view)
{
    return number_width(view) + SEEDS_WIDTH + MARKS_WIDTH;
}

static void draw_line(View *view, size_t row, int column G_GNUC_UNUSED, int width G_GNUC_UNUSED,
                      Line *line)
{
    const Source *source = view_state(view);
    const Session *session = view_session(view);
    unsigned number = row + 1;
    line_add(line, ROLE_PLACE, "%*u", number_width(view), number);
    add_gutter(line, source, number);
    line_add_text(line, ROLE_BAD | STYLE_BOLD,
                  has_finding(session, source->file, number) ? "✗" : " ");
    sources_add_line(session->sources, line, source->file, number, false);
}

static bool line_matches(View *view, size_t row, const char *word)
{
    const Source *source = view_state(view);
    return view_text_has(sources_text(view_session(view)->sources, source->file, row + 1), word);
}

static void draw_title(View *view, Area area)
{
    const Source *source = view_state(view);
    const Function *function = function_at_cursor(view);
    g_autofree char *coverage_filter = session_describe_coverage_filter(view_session(view));
    g_autoptr(Line) title = line_add_text(line_new(), ROLE_PLACE, source->file ? source->file : "");
    if (function)
        line_add(title, ROLE_NAME | STYLE_BOLD, "  %s", function->display_name);
    widget_rule(area, title, coverage_filter);
}

static void add_look(Line *line, const StateLook *look)
{
    line_add(line, look->style, "%s %s", look->glyph, look->word);
}

static void draw_legend(View *view, size_t row, Area area)
{
    const Source *source = view_state(view);
    const LineView *coverage = coverage_at(source, row + 1);
    g_autoptr(Line) line = line_new();
    if (blocker_rank(view_session(view), source->block) >= 0)
        describe_block(line, view_session(view), source->block);
    else if (coverage->check)
        add_look(line, look_of_check(coverage->check));
    else if (coverage->is_bypassed)
        add_look(line, look_of_code(coverage->state, true));
    else
        widget_state_legend(line_add_text(line, ROLE_FAINT, "line, seeds, "));
    widget_rule(area_row(area, area.height - 1), line, NULL);
}

static void explain_no_source(View *view, Page *page)
{
    const Source *source = view_state(view);
    if (source->file)
        page_add(page, ROLE_TEXT, "%s is not in the built tree. 4 shows its graph.", source->file);
    else
        page_add(page, ROLE_TEXT, "No function is selected. Press 2 and choose one.");
}

static void open_cfg(View *view)
{
    if (function_at_cursor(view))
        workbench_open(view_workbench(view), &cfg_view, NULL);
    else
        workbench_say(view_workbench(view), ROLE_WARNING, "this line is in no function");
}

void source_next_function(View *view, int direction)
{
    const Source *source = view_state(view);
    const Program *program = view_session(view)->program;
    uint32_t count = 0;
    if (view_row(view) != VIEW_NO_ROW)
        count = program_n_functions(program);
    for (uint32_t i = 0; i < count; i++) {
        const Function *function = program_function(program, direction > 0 ? i : count - 1 - i);
        long distance = (long)function->line - (long)(view_row(view) + 1);
        if (distance * direction > 0 && g_str_equal(function->file, source->file)) {
            view_select(view, function->line - 1);
            return;
        }
    }
}

const ViewOps source_view = {
    .name = "Source",
    .short_name = "Src",
    .scope = SCOPE_SOURCE,
    .hints = "enter=CFG,edit,next-blocker=blocker,overlay,search,next-function=next function,tag",
    .state_size = sizeof(Source),
    .needs_program = true,
    .load = load_source,
    .clear = clear_source,
    .follow = follow_selection,
    .selection = source_selection,
    .enter = open_cfg,
    .row_count = count_lines,
    .draw_cell = draw_line,
    .gutter = gutter_width,
    .matches = line_matches,
    .selected = forget_block,
    .explain_empty = explain_no_source,
    .draw_title = draw_title,
    .draw_detail = draw_legend,
    .detail_rows = 1,
};

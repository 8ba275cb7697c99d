/* The cases of one switch, each with its state. */
#include "core/coverage/cases.h"
#include "core/base/text.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME,
    VALUE,
    STATE,
    SEEDS,
    HIDDEN,
    LINE,
    CODE
};

static const Column columns[] = {
    [NAME] = {"CASE", 8, 48, .whole = true},
    [VALUE] = {"VALUE", 5, 20, .right = true, .spare = 1, .whole = true},
    [STATE] = {"STATE", 11, 14, .whole = true},
    [SEEDS] = {"SEEDS", 5, 5, .right = true},
    [HIDDEN] = {"HIDDEN", 6, 6, .right = true},
    [LINE] = {"LINE", 5, 5, .right = true, .spare = 1},
    [CODE] = {"CODE", 16, 80, .spare = 2},
    {0},
};

typedef struct {
    const Block *block; /* that ends in the switch */
    GArray *cases;      /* of SwitchCase */
} CasesState;

static size_t count_rows(View *view)
{
    const GArray *cases = ((CasesState *)view_state(view))->cases;
    return cases ? cases->len : 0;
}

static const SwitchCase *row_at(View *view, size_t row)
{
    if (row >= count_rows(view))
        return NULL;
    return &g_array_index(((CasesState *)view_state(view))->cases, SwitchCase, row);
}

static const Function *function_of(View *view)
{
    return program_function(view_session(view)->program,
                            ((CasesState *)view_state(view))->block->function);
}

static const Block *target_of(View *view, const SwitchCase *row)
{
    GraphData data = session_graph_data(view_session(view));
    return program_block(data.program, cfg_shown_block(&data, row->edge->to));
}

static void fit_columns(View *view)
{
    int name = 1, value = 1, state = 1;
    for (size_t i = 0; i < count_rows(view); i++) {
        name = MAX(name, (int)text_width(row_at(view, i)->name));
        value = MAX(value, g_snprintf(NULL, 0, "%" PRId64, row_at(view, i)->value));
        state = MAX(state, (int)strlen(look_of_state(row_at(view, i)->view.state)->word));
    }
    view_fit_column(view, NAME, name);
    view_fit_column(view, VALUE, value);
    view_fit_column(view, STATE, state + (int)strlen("# "));
}

static void load_cases(View *view, Changes changes)
{
    CasesState *state = view_state(view);
    const Session *session = view_session(view);
    if (!state->block || !(changes & CHANGED_COVERAGE))
        return;
    g_autoptr(CallRanking) ranking = call_ranking_new(session->overlay, session->indirect_calls);
    g_clear_pointer(&state->cases, g_array_unref);
    state->cases = cases_list(ranking, state->block);
    fit_columns(view);
    view_rows_changed(view);
}

static void clear_cases(View *view)
{
    g_clear_pointer(&((CasesState *)view_state(view))->cases, g_array_unref);
}

static const Block *find_switch(const Program *program, const Selection *selection)
{
    if (selection->block && program_is_switch(program, selection->block))
        return selection->block;
    if (!selection->function)
        return NULL;
    return cases_find_switch(program, selection->function, selection->line);
}

/* Selects the first of the cases whose code begins nearest to the line, and not after it. */
static void select_line(View *view, unsigned line)
{
    size_t best = 0;
    uint32_t best_line = 0;
    for (size_t i = 0; i < count_rows(view); i++) {
        uint32_t start = target_of(view, row_at(view, i))->line;
        if (start <= line && start > best_line) {
            best = i;
            best_line = start;
        }
    }
    view_select(view, best);
}

static void go_to_line(View *view, unsigned line)
{
    GraphData data = session_graph_data(view_session(view));
    if (count_rows(view) == 0)
        return;
    uint32_t block = cfg_block_at_line(&data, function_of(view), line);
    select_line(view, program_block(data.program, block)->line);
}

static void follow_switch(View *view, const Selection *selection)
{
    CasesState *state = view_state(view);
    state->block = find_switch(view_session(view)->program, selection);
    load_cases(view, CHANGED_COVERAGE);
    if (state->block && selection->line > state->block->end_line)
        go_to_line(view, selection->line);
}

static void row_selection(View *view, Selection *selection)
{
    const SwitchCase *row = row_at(view, view_row(view));
    if (!row)
        return;
    const Block *target = target_of(view, row);
    *selection = (Selection){.function = function_of(view), .line = target->line, .block = target};
}

static SortKey row_sort_key(View *view, size_t index, int column)
{
    const SwitchCase *row = row_at(view, index);
    uint32_t line = target_of(view, row)->line;
    const SortKey keys[] = {
        [NAME] = {.text = row->name},
        [VALUE] = {.number = row->is_default ? -G_MAXDOUBLE : -(double)row->value},
        [STATE] = {.number = -(double)row->view.state},
        [SEEDS] = {.number = row->view.seeds},
        [HIDDEN] = {.number = row->hidden},
        [LINE] = {.number = -(double)line},
        [CODE] = {.text = sources_text(view_session(view)->sources, function_of(view)->file, line)},
    };
    return keys[column];
}

static void draw_row(View *view, size_t index, int column, int width, Line *line)
{
    const SwitchCase *row = row_at(view, index);
    const StateLook *look = look_of_state(row->view.state);
    if (column == NAME)
        widget_name(line, row->is_default ? ROLE_KEYWORD : ROLE_NAME, row->name, width);
    else if (column == VALUE && !row->is_default)
        line_add(line, ROLE_LITERAL, "%" PRId64, row->value);
    else if (column == STATE)
        line_add(line, look->style, "%s %s%s", look->glyph, look->word,
                 row->is_uncertain ? "?" : "");
    else if (column == SEEDS && row->view.seeds)
        widget_count(line, ROLE_TEXT, row->view.seeds);
    else if (column == HIDDEN && row->hidden)
        line_add(line, ROLE_FRONTIER, "%u", row->hidden);
    else if (column == LINE)
        line_add(line, ROLE_PLACE, "%u", target_of(view, row)->line);
    else if (column == CODE)
        sources_add_line(view_session(view)->sources, line, function_of(view)->file,
                         target_of(view, row)->line, true);
}

static bool row_matches(View *view, size_t index, const char *word)
{
    const SwitchCase *row = row_at(view, index);
    g_autofree char *value = g_strdup_printf("%" PRId64, row->value);
    return view_text_has(row->name, word) || (!row->is_default && g_str_equal(value, word)) ||
           g_str_has_prefix(look_of_state(row->view.state)->word, word);
}

static void draw_title(View *view, Area area)
{
    const Block *block = ((CasesState *)view_state(view))->block;
    g_autofree char *coverage_filter = session_describe_coverage_filter(view_session(view));
    g_autoptr(Line) title = line_new();
    if (block) {
        line_add(title, ROLE_NAME | STYLE_BOLD, "%s  ", function_of(view)->display_name);
        sources_add_line(view_session(view)->sources, title, function_of(view)->file,
                         block->end_line, true);
    }
    widget_rule(area, title, coverage_filter);
}

static void draw_footer(View *view, size_t index, Area area)
{
    const Block *block = ((CasesState *)view_state(view))->block;
    g_autoptr(Line) line = line_new();
    describe_place(line, function_of(view)->file, block->end_line);
    widget_cases(line, view_session(view)->overlay, block);
    if (row_at(view, index)->is_uncertain)
        line_add_text(line, ROLE_FAINT, "  ? perhaps run only for another case");
    widget_rule(area_row(area, area.height - 1), line, NULL);
}

static void explain_no_rows(View *view G_GNUC_UNUSED, Page *page)
{
    page_add(page, ROLE_TEXT, "The switch is no longer in the build. q goes back.");
}

const ViewOps cases_view = {
    .name = "Cases",
    .scope = SCOPE_CASES,
    .hints = "enter=CFG,view-source=source,search=filter,sort-next=sort,overlay,edit",
    .state_size = sizeof(CasesState),
    .needs_program = true,
    .load = load_cases,
    .clear = clear_cases,
    .follow = follow_switch,
    .selection = row_selection,
    .enter = cfg_open_for_row,
    .go_to_line = go_to_line,
    .columns = columns,
    .row_count = count_rows,
    .draw_cell = draw_row,
    .row_key = view_row_as_key,
    .sort_key = row_sort_key,
    .matches = row_matches,
    .filters = true,
    .explain_empty = explain_no_rows,
    .draw_title = draw_title,
    .draw_detail = draw_footer,
    .detail_rows = 1,
};

void cases_open(View *view)
{
    Workbench *workbench = view_workbench(view);
    Selection selection = workbench_selection(workbench);
    if (find_switch(view_session(view)->program, &selection))
        workbench_open(workbench, &cases_view, NULL);
    else if (selection.function)
        workbench_say(workbench, ROLE_WARNING, "%s has no switch",
                      selection.function->display_name);
    else
        workbench_say(workbench, ROLE_WARNING, "this line is in no function");
}

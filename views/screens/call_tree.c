/* The call tree: a function's callees and callers as a list that unfolds. */
#include "core/coverage/call_tree.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

enum {
    NAME,
    BAR,
    BLOCKS,
    HIDDEN,
    TOTAL,
    WEIGHT,
    PLACE
};

static const Column columns[] = {
    [NAME] = {"FUNCTION", 36, 80},
    [BAR] = {"COVERAGE", 12, 16},
    [BLOCKS] = {"BLOCKS", 6, 6, .right = true, .spare = 1},
    [HIDDEN] = {"HIDDEN", 6, 6, .right = true},
    [TOTAL] = {"TOTAL", 6, 6, .right = true},
    [WEIGHT] = {"WEIGHT", 6, 6, .right = true},
    [PLACE] = {"CALL", 20, 24, .spare = 2},
    {0},
};

enum {
    MOST_LISTED = 12,
    LONGEST_PATH = 12,
    INDENT = 2
};

typedef struct {
    CallRanking *ranking;
    CallTree *tree;
    int depth; /* of the deepest row */
} TreeState;

static size_t count_rows(View *view)
{
    const CallTree *tree = ((TreeState *)view_state(view))->tree;
    return tree ? call_tree_rows(tree)->len : 0;
}

static CallRow *row_at(View *view, size_t row)
{
    if (row >= count_rows(view))
        return NULL;
    return call_tree_rows(((TreeState *)view_state(view))->tree)->pdata[row];
}

static uint64_t row_identity(View *view, size_t row)
{
    return row_at(view, row)->id;
}

/* NULL for a heading and for the rest. */
static const Function *function_of(View *view, const CallRow *row)
{
    if (!row || row->kind == CALL_ROW_SIDE || row->kind == CALL_ROW_REST)
        return NULL;
    return program_function(view_session(view)->program, row->call.function);
}

static void load_tree(View *view, Changes changes)
{
    TreeState *state = view_state(view);
    if (!(changes & CHANGED_COVERAGE))
        return;
    call_ranking_free(state->ranking);
    state->ranking =
        call_ranking_new(view_session(view)->overlay, view_session(view)->indirect_calls);
}

static void clear_tree(View *view)
{
    TreeState *state = view_state(view);
    call_tree_free(state->tree);
    call_ranking_free(state->ranking);
}

static void follow_function(View *view, const Selection *selection)
{
    TreeState *state = view_state(view);
    if (!selection->function || state->tree)
        return;
    state->tree = call_tree_new(state->ranking, selection->function->index, MOST_LISTED);
    view_rows_changed(view);
}

static void row_selection(View *view, Selection *selection)
{
    const CallRow *row = row_at(view, view_row(view));
    if (row)
        selection_set_function(selection,
                               program_function(view_session(view)->program, row->call.function));
}

/* A deep tree is indented less. Deeper still, all rows move left to leave room for the names around
 * the cursor, and those that cannot move far enough say so. */
static void add_indent(View *view, const CallRow *row, int width, Line *line)
{
    int most = width / 3;
    int step = ((TreeState *)view_state(view))->depth * INDENT > most ? 1 : INDENT;
    int shift = MAX((int)row_at(view, view_row(view))->depth * step - most, 0);
    int indent = (int)row->depth * step - shift;
    if (indent < 0)
        line_add_text(line, ROLE_FAINT, "←");
    line_pad(line, MIN(indent, width / 2));
}

static void add_name(View *view, const CallRow *row, int width, Line *line)
{
    const Session *session = view_session(view);
    const Function *function = function_of(view, row);
    g_autofree char *label = call_row_label(row, session->program);
    add_indent(view, row, width, line);
    if (row->is_recursive)
        line_add_text(line, ROLE_LOOP | STYLE_BOLD, "↺ ");
    else if (row->count > 0)
        line_add_text(line, ROLE_FAINT, row->children ? "- " : "+ ");
    else if (row->kind != CALL_ROW_ROOT)
        line_add_text(line, ROLE_TEXT, "  ");
    if (!function) {
        line_add_text(line, row->kind == CALL_ROW_SIDE ? ROLE_HEADING : ROLE_FAINT, label);
        return;
    }
    GraphData data = session_graph_data(session);
    unsigned findings = graph_model_findings_at(&data, function, 0);
    g_autoptr(Line) marks = line_new();
    if (row->call.is_indirect)
        line_add_text(line, ROLE_FAINT, row->side == CALLEES ? "╌▷ " : "◁╌ ");
    if (session_point_of(session, function))
        line_add_text(line, ROLE_KEY, "◆ ");
    if (findings)
        line_add(marks, ROLE_BAD | STYLE_BOLD, " ✗%u", findings);
    widget_function_name(line, row->kind == CALL_ROW_ROOT ? ROLE_NAME | STYLE_BOLD : ROLE_NAME,
                         label, width - line_width(line) - line_width(marks));
    line_append(line, marks);
}

static void add_coverage(Line *line, const Function *function, const FunctionView *sums, int width)
{
    const StateLook *look = look_of_state(sums->state);
    if (sums->covered)
        widget_coverage(line, width, sums->blocks[STATE_HOST], sums->covered, function->n_blocks);
    else
        line_add_text(line, look->style, look->word);
}

static void add_place(Line *line, const Program *program, const CallRow *row)
{
    const Block *block = program_block(program, row->call.block);
    uint32_t callee = row->side == CALLEES ? row->call.function : row->parent->call.function;
    uint32_t number = block->line;
    for (uint32_t i = block->n_calls; i-- > 0;) {
        if (row->call.is_indirect ? !block->calls[i].name : block->calls[i].callee == callee)
            number = block->calls[i].line;
    }
    g_autofree char *name = g_path_get_basename(program_function(program, block->function)->file);
    line_add(line, ROLE_PLACE, "%s:%u", name, number);
}

static void add_count(Line *line, Style style, uint32_t count)
{
    line_add(line, count ? style : ROLE_FAINT, "%u", count);
}

static void draw_row(View *view, size_t index, int column, int width, Line *line)
{
    const CallRow *row = row_at(view, index);
    const Function *function = function_of(view, row);
    if (column == NAME)
        add_name(view, row, width, line);
    if (column == NAME || !function)
        return;
    const FunctionView *sums = overlay_function(view_session(view)->overlay, function->index);
    CallRanking *ranking = ((TreeState *)view_state(view))->ranking;
    CallTotals totals = call_ranking_totals(ranking, function->index);
    if (column == BAR)
        add_coverage(line, function, sums, width);
    else if (column == BLOCKS)
        add_count(line, ROLE_TEXT, function->n_blocks);
    else if (column == HIDDEN)
        add_count(line, ROLE_FRONTIER, call_ranking_hidden_in(ranking, function->index));
    else if (column == TOTAL)
        add_count(line, ROLE_TEXT, totals.uncovered);
    else if (column == WEIGHT && totals.weight > 0)
        widget_weight(line, ROLE_TEXT, totals.weight);
    else if (column == PLACE && row->kind == CALL_ROW_FUNCTION)
        add_place(line, view_session(view)->program, row);
}

static bool row_matches(View *view, size_t index, const char *word)
{
    g_autofree char *label = call_row_label(row_at(view, index), view_session(view)->program);
    return view_text_has(label, word);
}

static void draw_title(View *view, Area area)
{
    const Function *root = function_of(view, row_at(view, 0));
    g_autofree char *coverage_filter = session_describe_coverage_filter(view_session(view));
    g_autoptr(Line) title = line_add_text(line_new(), ROLE_TEXT, "call tree");
    if (root)
        line_add(line_add_text(title, ROLE_TEXT, " of "), ROLE_NAME | STYLE_BOLD, "%s",
                 root->display_name);
    widget_rule(area, title, coverage_filter);
}

static void draw_footer(View *view, size_t index, Area area)
{
    const Function *function = function_of(view, row_at(view, index));
    g_autoptr(Line) line = line_new();
    if (function)
        describe_function(line, view_session(view), function);
    else
        line_add_text(line, ROLE_FAINT,
                      "uncovered blocks: HIDDEN behind its own branches, TOTAL with all callees");
    widget_rule(area_row(area, area.height - 1), line, NULL);
}

static void select_row(View *view, const CallRow *row)
{
    unsigned index;
    if (g_ptr_array_find((GPtrArray *)call_tree_rows(((TreeState *)view_state(view))->tree), row,
                         &index))
        view_select(view, index);
}

static void set_unfolded(View *view, CallRow *row, bool unfolded)
{
    TreeState *state = view_state(view);
    if (unfolded)
        call_tree_unfold(state->tree, state->ranking, row);
    else
        call_tree_fold(state->tree, row);
    state->depth = 0;
    for (size_t i = 0; i < count_rows(view); i++)
        state->depth = MAX(state->depth, (int)row_at(view, i)->depth);
    view_rows_changed(view);
}

static void enter_row(View *view)
{
    CallRow *row = row_at(view, view_row(view));
    if (row && row->count > 0)
        set_unfolded(view, row, !row->children);
    else if (function_of(view, row))
        workbench_open(view_workbench(view), &cfg_view, NULL);
}

static bool move_sideways(View *view, Motion motion)
{
    CallRow *row = row_at(view, view_row(view));
    if (!row || (motion != MOTION_LEFT && motion != MOTION_RIGHT))
        return false;
    if (motion == MOTION_RIGHT && row->children)
        view_move(view, MOTION_DOWN);
    else if (motion == MOTION_RIGHT || row->children)
        set_unfolded(view, row, motion == MOTION_RIGHT);
    else if (row->parent)
        select_row(view, row->parent);
    return true;
}

static CallRow *heaviest_child(const CallRow *row)
{
    for (unsigned i = 0; row->children && i < row->children->len; i++) {
        CallRow *child = row->children->pdata[i];
        if (child->kind == CALL_ROW_FUNCTION && !child->is_recursive)
            return child;
    }
    return NULL;
}

static double weight_of(View *view, const CallRow *row)
{
    return call_ranking_totals(((TreeState *)view_state(view))->ranking, row->call.function).weight;
}

/* The weight rises on the way to the code that has it, and falls beyond. */
void call_tree_follow_heaviest(View *view)
{
    CallRow *row = row_at(view, view_row(view));
    if (!row)
        return;
    if (row->kind == CALL_ROW_ROOT)
        row = row_at(view, 1);
    set_unfolded(view, row, true);
    for (int i = 0; i < LONGEST_PATH; i++) {
        CallRow *child = heaviest_child(row);
        if (!child || (i > 0 && weight_of(view, child) <= weight_of(view, row)))
            break;
        row = child;
        set_unfolded(view, row, true);
    }
    select_row(view, row);
}

static void explain_no_rows(View *view G_GNUC_UNUSED, Page *page)
{
    page_add(page, ROLE_TEXT, "No function is selected. Press 2 and choose one.");
}

const ViewOps call_tree_view = {
    .name = "Call tree",
    .scope = SCOPE_CALL_TREE,
    .hints = "enter=unfold,heaviest=heaviest path,call-tree=from here,view-cfg=CFG,"
             "view-calls=graph,tag,overlay",
    .state_size = sizeof(TreeState),
    .needs_program = true,
    .load = load_tree,
    .clear = clear_tree,
    .follow = follow_function,
    .selection = row_selection,
    .enter = enter_row,
    .columns = columns,
    .row_count = count_rows,
    .draw_cell = draw_row,
    .row_key = row_identity,
    .matches = row_matches,
    .explain_empty = explain_no_rows,
    .draw_title = draw_title,
    .draw_detail = draw_footer,
    .detail_rows = 1,
    .move = move_sideways,
};

void call_tree_open(View *view)
{
    Workbench *workbench = view_workbench(view);
    if (workbench_selection(workbench).function)
        workbench_open(workbench, &call_tree_view, NULL);
    else
        workbench_say(workbench, ROLE_WARNING, "no function is selected; press 2 and choose one");
}

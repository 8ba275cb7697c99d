/* The Blockers view: what holds the points back, and the action that would open each. */
#include "core/base/text.h"
#include "core/coverage/remedies.h"
#include "core/coverage/values_seen.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

enum {
    HIDES,
    SEEDS,
    PLACE,
    ACTION,
    TEST,
    SEEN
};

enum {
    VALUES_IN_COLUMN = 3,
    VALUES_IN_DETAIL = 12,
    LABEL_WIDTH = 8
};

static const Column columns[] = {
    [HIDES] = {"HIDES", 5, 5, .right = true},
    [SEEDS] = {"SEEDS", 5, 5, .spare = 2, .right = true},
    [PLACE] = {"PLACE", 16, 28, .whole = true},
    [ACTION] = {"ACTION", 18, 32},
    [TEST] = {"BRANCH", 26, 72},
    [SEEN] = {"SEES", 24, 72, .spare = 1},
    {0},
};

typedef struct {
    char *point; /* or NULL for all */
    BlockerList *list;
} ListJob;

typedef struct {
    GArray *queries;
    GHashTable *answers;
} ValuesJob;

/* Its rows are the blockers, with one more that stands for all out-of-memory paths, just before
 * those. */
typedef struct {
    char *point;
    ListJob shown;
    GPtrArray *answers; /* tables from values_seen_find, the newest last */
    bool unfolded;
} BlockersState;

static const BlockerList *list_of(View *view)
{
    return ((BlockersState *)view_state(view))->shown.list;
}

static size_t count_rows(View *view)
{
    const BlockerList *list = list_of(view);
    return list ? list->blockers->len + (list->n_allocations > 0) : 0;
}

static size_t fold_row(View *view)
{
    return list_of(view)->blockers->len - list_of(view)->n_allocations;
}

/* The fold stands for the first of its blockers. */
static const Blocker *blocker_at(View *view, size_t row)
{
    if (row >= count_rows(view))
        return NULL;
    return list_of(view)->blockers->pdata[row - (row > fold_row(view))];
}

static size_t parent_of(View *view, size_t row)
{
    return MIN(row, fold_row(view));
}

static bool is_unfolded(View *view, size_t row G_GNUC_UNUSED)
{
    return ((BlockersState *)view_state(view))->unfolded;
}

/* False if the blocker has not been asked about. */
static bool find_values(View *view, const Blocker *blocker, const ValuesSeen **seen)
{
    const GPtrArray *answers = ((BlockersState *)view_state(view))->answers;
    *seen = NULL;
    if (blocker->sides->len == 0)
        return true;
    for (unsigned i = 0; i < answers->len; i++) {
        if (g_hash_table_lookup_extended(answers->pdata[i], GUINT_TO_POINTER(blocker->block), NULL,
                                         (void **)seen))
            return true;
    }
    return false;
}

static bool read_values(const JobContext *context, void *data, GError **error)
{
    ValuesJob *job = data;
    job->answers = values_seen_find(job->queries, context->target, context->config, context->store,
                                    context->task, error);
    return job->answers != NULL;
}

static void request_values(View *view);

static void take_values(void *view, void *data)
{
    g_ptr_array_add(((BlockersState *)view_state(view))->answers,
                    g_steal_pointer(&((ValuesJob *)data)->answers));
    view_rows_changed(view);
    request_values(view);
}

static void free_values_job(void *data)
{
    ValuesJob *job = data;
    g_array_unref(job->queries);
    g_clear_pointer(&job->answers, g_hash_table_unref);
    g_free(job);
}

/* Each request starts hosts. So it is made only when the selected row has no answer, and then for
 * the rows around it too. */
static void request_values(View *view)
{
    static const JobOps ops = {
        .revocable = true, .run = read_values, .done = take_values, .free = free_values_job};
    const Blocker *selected = blocker_at(view, view_row(view));
    const ValuesSeen *seen;
    if (!selected || jobs_running(workbench_jobs(view_workbench(view)), &ops, view))
        return;
    if (find_values(view, selected, &seen) && ((BlockersState *)view_state(view))->answers->len)
        return;
    ValuesJob *job = g_new0(ValuesJob, 1);
    job->queries = values_queries_new();
    size_t first = view_row(view) - MIN(view_row(view), VALUES_QUERIES_MAX / 4);
    for (size_t row = first; row < count_rows(view) && job->queries->len < VALUES_QUERIES_MAX;
         row++) {
        if (!find_values(view, blocker_at(view, row), &seen))
            values_queries_add(job->queries, blocker_at(view, row));
    }
    view_start_job(view, &ops, job, "running seeds, for the values that branches see");
}

static bool make_list(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    ListJob *job = data;
    job->list = blocker_list_new(context->reach, context->target, context->config, job->point);
    return true;
}

static void add_place(Line *line, const Blocker *blocker)
{
    g_autofree char *name = g_path_get_basename(blocker->function->file);
    line_add(line, ROLE_PLACE, "%s%s:%u", blocker->kind == BLOCKER_ALLOCATION ? "  " : "", name,
             blocker->line);
}

static void fit_columns(View *view)
{
    const GPtrArray *blockers = list_of(view)->blockers;
    int place_width = 0, action_width = 0;
    for (unsigned i = 0; i < blockers->len; i++) {
        const Blocker *blocker = blockers->pdata[i];
        g_autoptr(Line) place = line_new();
        g_autofree char *label = remedy_label(&blocker->remedy);
        add_place(place, blocker);
        place_width = MAX(place_width, line_width(place));
        action_width = MAX(action_width, (int)text_width(label));
    }
    view_fit_column(view, PLACE, place_width);
    view_fit_column(view, ACTION, action_width);
}

static void take_list(void *view, void *data)
{
    SWAP(((BlockersState *)view_state(view))->shown, *(ListJob *)data);
    fit_columns(view);
    view_rows_changed(view);
    request_values(view);
}

static void clear_list_job(ListJob *job)
{
    g_free(job->point);
    blocker_list_free(job->list);
}

static void free_list_job(void *job)
{
    clear_list_job(job);
    g_free(job);
}

static void request_list(View *view)
{
    static const JobOps ops = {
        .reader = true, .run = make_list, .done = take_list, .free = free_list_job};
    ListJob *job = g_new0(ListJob, 1);
    job->point = g_strdup(((BlockersState *)view_state(view))->point);
    view_start_job(view, &ops, job, NULL);
}

static void load_blockers(View *view, Changes changes)
{
    BlockersState *state = view_state(view);
    if (!state->answers)
        state->answers = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    if (state->point && !config_find_point(view_session(view)->config, state->point))
        g_clear_pointer(&state->point, g_free);
    if (changes & CHANGED_CONFIG)
        g_ptr_array_set_size(state->answers, 0);
    if (changes & (CHANGED_COVERAGE | CHANGED_CONFIG))
        request_list(view);
}

static void clear_blockers(View *view)
{
    BlockersState *state = view_state(view);
    g_free(state->point);
    clear_list_job(&state->shown);
    g_clear_pointer(&state->answers, g_ptr_array_unref);
}

/* All points come before the first one. */
static bool change_point(View *view, Motion motion)
{
    BlockersState *state = view_state(view);
    const Config *config = view_session(view)->config;
    size_t count = config_point_count(config) + 1, index = 0;
    if (motion != MOTION_LEFT && motion != MOTION_RIGHT)
        return false;
    for (size_t i = 1; i < count; i++) {
        if (g_strcmp0(config_point(config, i - 1)->name, state->point) == 0)
            index = i;
    }
    index = (index + (motion == MOTION_LEFT ? count - 1 : 1)) % count;
    g_free(state->point);
    state->point = index ? g_strdup(config_point(config, index - 1)->name) : NULL;
    g_ptr_array_set_size(state->answers, 0);
    request_list(view);
    return true;
}

static uint32_t hidden_by_row(View *view, size_t row)
{
    if (row == fold_row(view))
        return list_of(view)->behind_allocations;
    return blocker_at(view, row)->hidden_blocks;
}

static SortKey row_sort_key(View *view, size_t row, int column)
{
    const Blocker *blocker = blocker_at(view, row);
    if (column == SEEDS)
        return (SortKey){.number = blocker->seeds->len};
    if (column == PLACE)
        return (SortKey){.number = -(double)blocker->block};
    if (column == ACTION)
        return (SortKey){.text = remedy_kind_name(blocker->remedy.kind)};
    return (SortKey){.number = hidden_by_row(view, row)};
}

static uint64_t row_identity(View *view, size_t row)
{
    const Blocker *blocker = blocker_at(view, row);
    return row == fold_row(view) ? UINT64_MAX : (uint64_t)blocker->kind << 32 | blocker->block;
}

static void add_action(Line *line, const Remedy *remedy)
{
    static const Style styles[REMEDY_KIND_COUNT] = {
        [REMEDY_SEED] = ROLE_TEXT,      [REMEDY_FUZZ] = ROLE_GOOD,   [REMEDY_RUN_ON] = ROLE_GOOD,
        [REMEDY_BYPASS] = ROLE_WARNING, [REMEDY_FAULTS] = ROLE_GOOD, [REMEDY_HOST] = ROLE_FAINT,
        [REMEDY_NONE] = ROLE_FAINT};
    g_autofree char *label = remedy_label(remedy);
    line_add_text(line, styles[remedy->kind], label);
}

static void add_values(Line *line, View *view, const Blocker *blocker, unsigned limit)
{
    const ValuesSeen *seen;
    find_values(view, blocker, &seen);
    if (!seen)
        return;
    g_autofree char *text = values_seen_describe(seen, limit);
    line_add_text(line, seen->n_seeds ? ROLE_LITERAL : ROLE_FAINT, text);
}

static void add_outcome(Line *line, const Blocker *blocker)
{
    g_autofree char *outcome = blocker_describe(blocker);
    line_add_text(line, ROLE_FRONTIER, outcome);
}

static void draw_fold(View *view, int column, Line *line)
{
    unsigned count = list_of(view)->n_allocations;
    if (column == PLACE)
        line_add(line, ROLE_PLACE, "%c %u place%s", is_unfolded(view, 0) ? '-' : '+', count,
                 text_plural(count));
    else if (column == TEST)
        line_add_text(line, ROLE_FAINT, "only out-of-memory paths");
}

static void draw_row(View *view, size_t row, int column, int width G_GNUC_UNUSED, Line *line)
{
    const Blocker *blocker = blocker_at(view, row);
    if (column == HIDES)
        widget_count(line, ROLE_FRONTIER, hidden_by_row(view, row));
    else if (column == ACTION)
        add_action(line, &blocker->remedy);
    else if (row == fold_row(view))
        draw_fold(view, column, line);
    else if (column == SEEDS && blocker->seeds->len == 0)
        line_add_text(line, ROLE_HOST, "host");
    else if (column == SEEDS)
        widget_count(line, ROLE_TEXT, blocker->seeds->len);
    else if (column == PLACE)
        add_place(line, blocker);
    else if (column == SEEN && blocker->kind == BLOCKER_CHECKSUM)
        add_outcome(line, blocker);
    else if (column == SEEN)
        add_values(line, view, blocker, VALUES_IN_COLUMN);
    else if (blocker->kind == BLOCKER_RETURN)
        line_add(line, ROLE_TEXT, "the return of %s", blocker->function->display_name);
    else
        sources_add_line(view_session(view)->sources, line, blocker->function->file, blocker->line,
                         true);
}

static bool row_matches(View *view, size_t row, const char *word)
{
    const Blocker *blocker = blocker_at(view, row);
    g_autoptr(Line) cells = line_new();
    for (int column = PLACE; column <= TEST; column++)
        draw_row(view, row, column, 0, line_add_text(cells, ROLE_TEXT, " "));
    return view_text_has(cells->text->str, word) ||
           (row != fold_row(view) && view_text_has(blocker->function->display_name, word));
}

static void draw_title(View *view, Area area)
{
    const BlockersState *state = view_state(view);
    g_autoptr(Line) title = line_add_text(line_new(), ROLE_NAME | STYLE_BOLD,
                                          state->point ? state->point : "all points");
    if (list_of(view))
        line_add(title, ROLE_FAINT, "  %zu blocker%s", fold_row(view), text_plural(fold_row(view)));
    bool has_choice = config_point_count(view_session(view)->config) > 1;
    widget_rule(area, title, has_choice ? "h, l: point by point" : NULL);
}

/* Takes `text`, and folds it beside the label. */
static void add_field(Page *page, const char *label, Line *text, int width, int rows)
{
    g_autoptr(Line) owned = text;
    g_autoptr(Page) folded = page_new();
    page_add_folded(folded, owned, width - LABEL_WIDTH, rows);
    for (unsigned i = 0; i < folded->len && line_width(owned) > 0; i++)
        line_append(line_pad(page_add(page, ROLE_HEADING, "%s", i ? "" : label), LABEL_WIDTH),
                    folded->pdata[i]);
}

static void describe_branch(Page *page, View *view, const Blocker *blocker, int width)
{
    const Session *session = view_session(view);
    Line *source = line_new();
    sources_add_line(session->sources, source, blocker->function->file, blocker->line, true);
    add_outcome(line_add_text(source, ROLE_TEXT, "  "), blocker);
    add_field(page, "branch", source, width, 2);

    const ValuesSeen *seen;
    Line *values = line_new();
    if (!find_values(view, blocker, &seen))
        line_add_text(values, ROLE_FAINT, "…");
    add_values(values, view, blocker, VALUES_IN_DETAIL);
    if (seen && seen->compared->index != blocker->block)
        line_add(values, ROLE_FAINT, "  in %s",
                 program_function(session->program, seen->compared->function)->display_name);
    add_field(page, "sees", values, width, 2);
}

static void describe_remedy(Page *page, View *view, const Blocker *blocker, int width)
{
    const Remedy *remedy = &blocker->remedy;
    if (remedy->reason)
        add_field(page, "why", line_add_text(line_new(), ROLE_TEXT, remedy->reason), width, 2);
    if (remedy->kind == REMEDY_NONE) {
        Line *undo = line_add_text(line_new(), ROLE_KEY, "x ");
        add_field(page, "action", line_add_text(undo, ROLE_TEXT, "stop bypassing it"), width, 1);
        return;
    }
    g_autofree char *command = remedy_command(blocker, view_session(view)->config);
    Line *action = line_add_text(line_new(), ROLE_KEY, "a ");
    add_action(action, remedy);
    if (command)
        line_add(action, ROLE_FAINT, "  %s", command);
    add_field(page, "action", action, width, 2);
}

static void draw_detail(View *view, size_t row, Area area)
{
    const Blocker *blocker = blocker_at(view, row);
    g_autoptr(Page) page = page_new();
    Area inside = area_part(area, 1, 1, area.width - 2, area.height - 1);
    if (row == fold_row(view)) {
        g_autoptr(Line) title = line_add_text(line_new(), ROLE_HEADING, "out-of-memory paths");
        widget_rule(area, title, "Enter lists them");
    } else {
        widget_function_rule(area, view_session(view)->program, blocker->function);
    }
    if (row != fold_row(view) && blocker->kind != BLOCKER_RETURN)
        describe_branch(page, view, blocker, inside.width);
    describe_remedy(page, view, blocker, inside.width);
    area_page(inside, page, 0);
}

const Blocker *selected_blocker(View *view)
{
    if (view_ops(view) == &blockers_view)
        return blocker_at(view, view_row(view));
    int rank = blocker_rank(view_session(view), workbench_selection(view_workbench(view)).block);
    return rank < 0 ? NULL : view_session(view)->blockers->pdata[rank];
}

static void row_selection(View *view, Selection *selection)
{
    const Blocker *blocker = blocker_at(view, view_row(view));
    if (blocker)
        *selection = selection_of_blocker(view_session(view), blocker);
}

static void enter_row(View *view)
{
    BlockersState *state = view_state(view);
    Workbench *workbench = view_workbench(view);
    if (view_row(view) == VIEW_NO_ROW)
        return;
    if (view_row(view) == fold_row(view)) {
        state->unfolded = !state->unfolded;
        view_rows_changed(view);
        return;
    }
    session_set_coverage_filter(workbench_session(workbench),
                                (CoverageFilter){.point = state->point});
    workbench_open(workbench, &cfg_view, NULL);
}

void blockers_open(View *shown)
{
    View *view = workbench_open(view_workbench(shown), &blockers_view, NULL);
    if (!view_update(view) || !session_campaign_runs(view_session(view)))
        return;
    /* Other seeds have come by now. */
    g_ptr_array_set_size(((BlockersState *)view_state(view))->answers, 0);
    request_values(view);
}

static void explain_no_rows(View *view, Page *page)
{
    const Session *session = view_session(view);
    if (!list_of(view))
        page_add(page, ROLE_FAINT, "Looking for blockers…");
    else if (config_point_count(session->config) == 0)
        page_add(page, ROLE_TEXT, "Blockers hold points back. Press 2 and tag a function with t.");
    else if (session_campaign_runs(session))
        page_add(page, ROLE_TEXT, "No branch that seeds come to hides uncovered code.");
    else
        page_add(page, ROLE_TEXT, "No branch is known to hide code. S starts a campaign.");
}

const ViewOps blockers_view = {
    .name = "Blockers",
    .short_name = "Blockers",
    .scope = SCOPE_BLOCKERS,
    .hints =
        "unblock=act,enter=CFG,edit-seed=edit a seed,bypass,search=filter,add-seed=add a file,edit,"
        "sort-next=sort",
    .state_size = sizeof(BlockersState),
    .needs_program = true,
    .load = load_blockers,
    .clear = clear_blockers,
    .selection = row_selection,
    .enter = enter_row,
    .columns = columns,
    .row_count = count_rows,
    .draw_cell = draw_row,
    .row_key = row_identity,
    .sort_key = row_sort_key,
    .matches = row_matches,
    .parent = parent_of,
    .is_unfolded = is_unfolded,
    .filters = true,
    .selected = request_values,
    .explain_empty = explain_no_rows,
    .draw_title = draw_title,
    .draw_detail = draw_detail,
    .detail_rows = 8,
    .move = change_point,
};

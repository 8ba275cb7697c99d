/* The Functions view: every function, the best points first. */
#include "core/tagging/ranking.h"
#include "core/tagging/suggestion.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

#include <string.h>

enum {
    RANK,
    NAME,
    PRIORITY,
    BLOCKS,
    CALLS,
    COVERAGE,
    SUGGESTION,
    PLACE
};

/* Suggestions read debug information, so they are made in the background, a screenful at a time. */
enum {
    SUGGESTIONS_AT_ONCE = 64,
    NAMES_TO_FIT = 200
};

static const Column columns[] = {
    [RANK] = {"#", 1, 5, .spare = 2, .right = true},
    [NAME] = {"FUNCTION", 18, 40},
    [PRIORITY] = {"PRIO", 5, 5, .spare = 4, .right = true},
    [BLOCKS] = {"REACH", 5, 5, .right = true},
    [CALLS] = {"CALLS", 5, 5, .spare = 3, .right = true},
    [COVERAGE] = {"COVERAGE", 10, 16},
    [SUGGESTION] = {"SUGGESTED TAG", 15, 70},
    [PLACE] = {"FILE", 26, 36, .spare = 5},
    {0},
};

typedef struct {
    Ranking *ranking;
    const Function *followed; /* for when the ranking arrives */
    GHashTable *suggestions;  /* by function; NULL for one that has none */
    GPtrArray *wanted;        /* of Function: drawn without their suggestions */
} Functions;

typedef struct {
    GPtrArray *functions;
    GPtrArray *suggestions;
} SuggestionsJob;

static size_t count_functions(View *view)
{
    const Ranking *ranking = ((Functions *)view_state(view))->ranking;
    if (!ranking)
        return 0;
    return ranking_length(ranking);
}

static const Rank *rank_at(View *view, size_t row)
{
    return ranking_at(((Functions *)view_state(view))->ranking, row);
}

static bool suggest(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    const SuggestionsJob *batch = data;
    for (unsigned i = 0; i < batch->functions->len; i++)
        g_ptr_array_add(batch->suggestions,
                        suggestion_new(target_program(context->target),
                                       target_survey(context->target), batch->functions->pdata[i]));
    return true;
}

static void take_batch(void *view, void *data)
{
    const SuggestionsJob *batch = data;
    for (unsigned i = 0; i < batch->functions->len; i++)
        g_hash_table_insert(((Functions *)view_state(view))->suggestions,
                            batch->functions->pdata[i],
                            g_steal_pointer(&batch->suggestions->pdata[i]));
}

static void free_batch(void *data)
{
    SuggestionsJob *batch = data;
    g_ptr_array_unref(batch->functions);
    g_ptr_array_unref(batch->suggestions);
    g_free(batch);
}

static void request_suggestions(View *view)
{
    static const JobOps job = {
        .needs_no_store = true, .run = suggest, .done = take_batch, .free = free_batch};
    Functions *functions = view_state(view);
    if (functions->wanted->len == 0 ||
        jobs_running(workbench_jobs(view_workbench(view)), &job, view))
        return;
    SuggestionsJob *batch = g_new0(SuggestionsJob, 1);
    *batch = (SuggestionsJob){functions->wanted,
                              g_ptr_array_new_with_free_func((GDestroyNotify)suggestion_free)};
    functions->wanted = g_ptr_array_new();
    view_start_job(view, &job, batch, NULL);
}

static const Suggestion *suggestion_for(View *view, const Function *function)
{
    Functions *functions = view_state(view);
    void *suggestion = NULL;
    if (!g_hash_table_lookup_extended(functions->suggestions, function, NULL, &suggestion) &&
        functions->wanted->len < SUGGESTIONS_AT_ONCE)
        g_ptr_array_add(functions->wanted, (void *)function);
    return suggestion;
}

static void follow_function(View *view, const Selection *selection)
{
    Functions *functions = view_state(view);
    functions->followed = selection->function;
    if (functions->ranking && selection->function)
        view_select(view, ranking_of(functions->ranking, selection->function->index)->position);
}

static bool rank_functions(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    *(Ranking **)data =
        ranking_new(target_program(context->target), target_survey(context->target));
    return true;
}

static void take_ranking(void *view, void *data)
{
    Functions *functions = view_state(view);
    size_t longest = 0;
    functions->ranking = g_steal_pointer((Ranking **)data);
    for (size_t row = 0; row < MIN(count_functions(view), NAMES_TO_FIT); row++)
        longest = MAX(longest, strlen(rank_at(view, row)->function->display_name));
    view_fit_column(view, NAME, (int)longest + 2);
    view_fit_column(view, RANK, g_snprintf(NULL, 0, "%zu", count_functions(view)));
    view_rows_changed(view);
    if (*view_needle(view) == '\0')
        follow_function(view, &(Selection){.function = functions->followed});
}

static void free_ranking_slot(void *data)
{
    g_clear_pointer((Ranking **)data, ranking_free);
    g_free(data);
}

static void load_functions(View *view, Changes changes)
{
    static const JobOps job = {.needs_no_store = true,
                               .run = rank_functions,
                               .done = take_ranking,
                               .free = free_ranking_slot};
    Functions *functions = view_state(view);
    if (!functions->suggestions) {
        functions->suggestions =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)suggestion_free);
        functions->wanted = g_ptr_array_new();
        view_start_job(view, &job, g_new0(Ranking *, 1), NULL);
    } else if (changes & CHANGED_COVERAGE) {
        view_rows_changed(view);
    }
}

static void clear_functions(View *view)
{
    Functions *functions = view_state(view);
    g_clear_pointer(&functions->suggestions, g_hash_table_unref);
    g_clear_pointer(&functions->wanted, g_ptr_array_unref);
    g_clear_pointer(&functions->ranking, ranking_free);
}

static SortKey function_key(View *view, size_t row, int column)
{
    const Rank *rank = rank_at(view, row);
    const Function *function = rank->function;
    const FunctionView *sums = overlay_function(view_session(view)->overall, function->index);
    const SortKey keys[] = {
        [RANK] = {.number = -(double)row},
        [NAME] = {.text = function->display_name},
        [PRIORITY] = {.number = (double)rank->priority},
        [BLOCKS] = {.number = rank->blocks},
        [CALLS] = {.number = (double)rank->calls},
        [COVERAGE] = {.number = (double)sums->covered / function->n_blocks},
        [SUGGESTION] = {.number = rank->takes_bytes + rank->is_parser},
        [PLACE] = {.number = -(double)function->index},
    };
    return keys[column];
}

static void add_tag(Line *line, const Suggestion *suggestion)
{
    g_autofree char *fuzz = suggestion_fuzz_text(suggestion);
    g_autofree char *require = suggestion_require_text(suggestion);
    line_add_text(line, suggestion->doubt ? ROLE_FAINT : ROLE_TEXT, fuzz);
    if (*require)
        line_add(line, ROLE_FAINT, "; %s", require);
}

static void add_coverage(Line *line, const Session *session, const Function *function, int width)
{
    const FunctionView *sums = overlay_function(session->overall, function->index);
    widget_coverage(line, width, sums->blocks[STATE_HOST], sums->covered, function->n_blocks);
}

static void draw_function(View *view, size_t row, int column, int width, Line *line)
{
    const Session *session = view_session(view);
    const Function *function = rank_at(view, row)->function;
    if (column == RANK) {
        line_add(line, ROLE_FAINT, "%zu", row + 1);
    } else if (column == NAME) {
        line_add_text(line, ROLE_KEY, session_point_of(session, function) ? "◆ " : "");
        Style style = ROLE_FAINT;
        if (function->is_public)
            style = ROLE_NAME | STYLE_BOLD;
        else if (function->is_library)
            style = ROLE_NAME;
        widget_function_name(line, style, function->display_name, width - line_width(line));
    } else if (column == COVERAGE) {
        add_coverage(line, session, function, width);
    } else if (column == SUGGESTION) {
        const Suggestion *suggestion = suggestion_for(view, function);
        if (suggestion)
            add_tag(line, suggestion);
    } else if (column == PLACE) {
        g_autofree char *name = g_path_get_basename(function->file);
        bool fits = (int)strlen(function->file) + 6 <= width;
        line_add(line, ROLE_PLACE, "%s:%u", fits ? function->file : name, function->line);
    } else {
        double number = function_key(view, row, column).number;
        widget_count(line, number > 0 ? ROLE_TEXT : ROLE_FAINT, number);
    }
}

/* A word with a dot or a slash is looked for in the file's name too. */
static bool function_matches(View *view, size_t row, const char *word)
{
    const Function *function = rank_at(view, row)->function;
    return view_text_has(function->display_name, word) ||
           (strpbrk(word, "./") && view_text_has(function->file, word));
}

static const char *function_name_at(View *view, size_t row)
{
    return rank_at(view, row)->function->display_name;
}

static void draw_function_detail(View *view, size_t row, Area area)
{
    const Functions *functions = view_state(view);
    const Function *function = rank_at(view, row)->function;
    const Suggestion *suggestion = suggestion_for(view, function);
    g_auto(GStrv) reasons = ranking_explain(functions->ranking, function->index);
    bool roomy = area.height > (int)g_strv_length(reasons) + 2;
    for (char **reason = reasons; !roomy && *reason; reason++)
        g_strstrip(*reason);
    g_autofree char *why = g_strjoinv(roomy ? "\n" : "; ", reasons);
    g_autoptr(Page) page = page_new();
    widget_function_rule(area, view_session(view)->program, function);
    area = area_part(area, 3, 1, area.width - 4, area.height - 1);
    if (suggestion)
        add_tag(page_add(page, ROLE_HEADING, "suggested  "), suggestion);
    if (suggestion && suggestion->doubt)
        page_add_text(page, ROLE_WARNING, 0, area.width, suggestion->doubt);
    page_add_text(page, ROLE_FAINT, 0, area.width, why);
    area_page(area, page, 0);
    request_suggestions(view);
}

static void function_selection(View *view, Selection *selection)
{
    if (view_row(view) != VIEW_NO_ROW)
        selection_set_function(selection, rank_at(view, view_row(view))->function);
}

static void open_calls(View *view)
{
    if (view_row(view) != VIEW_NO_ROW)
        workbench_open(view_workbench(view), &calls_view, NULL);
}

static void explain_no_functions(View *view, Page *page)
{
    if (((Functions *)view_state(view))->ranking)
        page_add(page, ROLE_TEXT,
                 "The build has compiled no C code with $CC. E edits its command.");
    else
        page_add(page, ROLE_FAINT, "Ranking the functions…");
}

const ViewOps functions_view = {
    .name = "Functions",
    .short_name = "Funcs",
    .scope = SCOPE_FUNCTIONS,
    .hints = "tag,enter=call graph,search=filter,sort-next=sort,edit,offer=best points,untag",
    .state_size = sizeof(Functions),
    .needs_program = true,
    .eager = true,
    .load = load_functions,
    .clear = clear_functions,
    .follow = follow_function,
    .selection = function_selection,
    .enter = open_calls,
    .columns = columns,
    .row_count = count_functions,
    .draw_cell = draw_function,
    .row_key = view_row_as_key,
    .sort_key = function_key,
    .matches = function_matches,
    .row_name = function_name_at,
    .filters = true,
    .explain_empty = explain_no_functions,
    .draw_detail = draw_function_detail,
    .detail_rows = 5,
};

/* The Findings view: the list, and below it the evidence on the selected one. */
#include "core/base/hash.h"
#include "core/findings/record/category.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

enum {
    ID,
    STATE,
    KIND,
    PLACE,
    POINT,
    COUNT,
    REMARKS
};

static const Column columns[] = {
    [ID] = {"ID", 8, 8},
    [STATE] = {"STATE", 5, 15, .whole = true},
    [KIND] = {"KIND", 12, 28, .whole = true},
    [PLACE] = {"WHERE", 12, 56, .whole = true},
    [POINT] = {"POINT", 5, 30, .spare = 3, .whole = true},
    [COUNT] = {"SEEN", 5, 5, .spare = 1, .right = true},
    [REMARKS] = {"REMARKS", 14, 80, .spare = 2},
    {0},
};

/* Where a row stood when the user marked it. */
typedef struct {
    guint row;
    FindingState state;
} HeldPlace;

typedef struct {
    GPtrArray *listed;               /* the session's */
    GPtrArray *list;                 /* the same findings, in the order of the rows */
    GHashTable *held_by_id;          /* of HeldPlace, until the view is opened again */
    GHashTable *details_by_id;       /* of FindingDetails */
    unsigned stale_up_to;            /* details up to this serial are older than a change */
    FindingDetailsCallback awaiting; /* the analysis of the selected finding; or NULL */
} Findings;

static size_t count_findings(View *view)
{
    return ((Findings *)view_state(view))->list->len;
}

static const Finding *finding_at(View *view, size_t row)
{
    if (row >= count_findings(view))
        return NULL;
    return ((Findings *)view_state(view))->list->pdata[row];
}

static View *list_view(Workbench *workbench)
{
    return workbench_find_view(workbench, &findings_view);
}

const Finding *findings_selected(Workbench *workbench)
{
    View *view = list_view(workbench);
    return finding_at(view, view_row(view));
}

static const FindingDetails *selected_details(View *view)
{
    const Finding *finding = finding_at(view, view_row(view));
    if (!finding)
        return NULL;
    return g_hash_table_lookup(((Findings *)view_state(view))->details_by_id, finding->id);
}

static void request_details(View *view);

static void take_details(void *view, void *data)
{
    Findings *findings = view_state(view);
    FindingDetails *details = finding_details_new(((FindingDetails *)data)->id, false);
    SWAP(*details, *(FindingDetails *)data);
    g_hash_table_replace(findings->details_by_id, details->id, details);
    FindingDetailsCallback use = findings->awaiting;
    if (use && details->thorough && details == selected_details(view)) {
        findings->awaiting = NULL;
        use(view_workbench(view), details);
    }
    view_notify(workbench_view(view_workbench(view)), CHANGED_STATUS);
    request_details(view);
}

/* What is stored comes at once; then hosts are run for the rest. Outdated details stay on
 * show until the new ones are complete. */
static void request_details(View *view)
{
    static const JobOps job = {
        .run = finding_details_read, .done = take_details, .free = finding_details_free};
    const Findings *findings = view_state(view);
    const Finding *finding = finding_at(view, view_row(view));
    const FindingDetails *known = selected_details(view);
    bool can_run = view_session(view)->program != NULL;
    if (!finding ||
        (known && known->serial > findings->stale_up_to && (known->thorough || !can_run)))
        return;
    view_start_job(view, &job, finding_details_new(finding->id, known && can_run), NULL);
}

static void on_selection(View *view)
{
    ((Findings *)view_state(view))->awaiting = NULL;
    request_details(view);
}

static void draw_finding(View *view, size_t row, int column, int width, Line *line)
{
    const Finding *finding = finding_at(view, row);
    bool may_be_bug = finding->state <= FINDING_FLAKY && finding->category < CATEGORY_LIMIT;
    Style style = may_be_bug ? ROLE_TEXT : ROLE_FAINT;
    g_autofree char *text = NULL;
    if (column == ID) {
        line_add_text(line, ROLE_PLACE, finding->id);
    } else if (column == STATE) {
        line_add_text(line, look_of_finding(finding->state), finding_state_name(finding->state));
        if (finding->state <= FINDING_FLAKY)
            line_add(line, style, " %s", category_name(finding->category));
    } else if (column == KIND) {
        line_add_text(line, style, finding->kind);
    } else if (column == PLACE && finding->function) {
        widget_function_name(line, style | STYLE_BOLD, finding->function, width);
        text = g_path_get_basename(finding->file);
        line_add(line, ROLE_PLACE, " %s:%u", text, finding->line);
        if (finding->caller)
            line_add(line, style, " < %s", finding->caller);
    } else if (column == POINT) {
        line_add_text(line, style, finding->point);
    } else if (column == COUNT) {
        widget_count(line, style, (double)finding->count);
    } else if (column == REMARKS) {
        text = finding_remarks(finding);
        line_add_text(line, finding->proven ? ROLE_BAD : ROLE_FAINT, text);
        if (finding_note(finding))
            line_add(line, ROLE_LITERAL, "%s%s", *text ? "; " : "", finding_note(finding));
    }
}

static void fit_columns(View *view)
{
    for (int column = STATE; column <= POINT; column++) {
        int width = 0;
        for (size_t row = 0; row < count_findings(view); row++) {
            g_autoptr(Line) line = line_new();
            draw_finding(view, row, column, 0, line);
            width = MAX(width, line_width(line));
        }
        view_fit_column(view, column, width);
    }
}

/* A row that the user has just marked stays in its place, or the next key would act on another. */
static void arrange_rows(View *view)
{
    Findings *findings = view_state(view);
    g_clear_pointer(&findings->list, g_ptr_array_unref);
    g_clear_pointer(&findings->listed, g_ptr_array_unref);
    GPtrArray *listed = findings->listed = g_ptr_array_ref(view_session(view)->findings);
    GPtrArray *list = findings->list = g_ptr_array_new();
    g_ptr_array_set_size(list, (gint)listed->len);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < listed->len; i++) {
        Finding *finding = listed->pdata[i];
        const HeldPlace *held = g_hash_table_lookup(findings->held_by_id, finding->id);
        if (held && held->row < list->len && !list->pdata[held->row])
            list->pdata[held->row] = finding;
        else
            g_ptr_array_add(others, finding);
    }
    for (guint row = 0, next = 0; row < list->len; row++) {
        if (!list->pdata[row])
            list->pdata[row] = others->pdata[next++];
    }
    view_rows_changed(view);
}

void findings_hold_selected(Workbench *workbench)
{
    View *view = list_view(workbench);
    GHashTable *held_by_id = ((Findings *)view_state(view))->held_by_id;
    const Finding *finding = findings_selected(workbench);
    if (!finding || g_hash_table_contains(held_by_id, finding->id))
        return;
    HeldPlace place = {(guint)view_row(view), finding->state};
    g_hash_table_insert(held_by_id, g_strdup(finding->id), g_memdup2(&place, sizeof place));
}

static void release_rows(View *view, const Selection *selection G_GNUC_UNUSED)
{
    g_hash_table_remove_all(((Findings *)view_state(view))->held_by_id);
    arrange_rows(view);
}

static void load_findings(View *view, Changes changes)
{
    Findings *findings = view_state(view);
    if (!findings->details_by_id)
        findings->details_by_id =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finding_details_free);
    if (!findings->held_by_id)
        findings->held_by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    arrange_rows(view);
    if (changes & (CHANGED_FINDINGS | CHANGED_CONFIG)) {
        findings->stale_up_to = finding_details_last_serial();
        fit_columns(view);
        request_details(view);
    }
}

static void clear_findings(View *view)
{
    Findings *findings = view_state(view);
    g_clear_pointer(&findings->list, g_ptr_array_unref);
    g_clear_pointer(&findings->listed, g_ptr_array_unref);
    g_clear_pointer(&findings->held_by_id, g_hash_table_unref);
    g_clear_pointer(&findings->details_by_id, g_hash_table_unref);
}

static uint64_t finding_identity(View *view, size_t row)
{
    return hash_text(finding_at(view, row)->id);
}

static SortKey finding_key(View *view, size_t row, int column)
{
    const Finding *finding = finding_at(view, row);
    const HeldPlace *held =
        g_hash_table_lookup(((Findings *)view_state(view))->held_by_id, finding->id);
    FindingState state = held ? held->state : finding->state;
    const SortKey keys[] = {
        [ID] = {.text = finding->id},
        [STATE] = {.number = finding->proven - finding->category - 100.0 * state},
        [KIND] = {.text = finding->kind},
        [PLACE] = {.text = finding->function ? finding->function : ""},
        [POINT] = {.text = finding->point},
        [COUNT] = {.number = (double)finding->count},
        [REMARKS] = {.number = (double)finding->first_seen},
    };
    return keys[column];
}

static void draw_finding_detail(View *view, size_t row, Area area)
{
    const FindingDetails *details = selected_details(view);
    g_autoptr(Line) title = finding_details_title(finding_at(view, row));
    bool settled = details && (details->thorough || !view_session(view)->program);
    widget_rule(area, title, settled ? leaning_name(details->analysis->leaning) : "analysing…");
    if (!details)
        return;
    Area rest = area_part(area, 1, 1, area.width - 1, area.height - 1);
    g_autoptr(Page) page = finding_details_page(details, view_session(view), rest.width, true);
    area_page(rest, page, 0);
}

void findings_selection(View *view, Selection *selection)
{
    const Finding *finding = findings_selected(view_workbench(view));
    if (finding && finding->file)
        *selection =
            (Selection){session_function(view_session(view), finding->function, finding->file),
                        finding->file, finding->line, NULL};
}

static void open_finding(View *view)
{
    if (view_row(view) != VIEW_NO_ROW)
        workbench_open(view_workbench(view), &finding_view, NULL);
}

static void explain_no_findings(View *view, Page *page)
{
    page_add(page, ROLE_TEXT, "No findings so far.");
    page_line(page);
    if (session_campaign_runs(view_session(view)))
        page_add(page, ROLE_TEXT, "A crash appears here once it has been confirmed.");
    else
        widget_key_line(page, "S", "starts a campaign");
    widget_key_line(page, "b", "in the CFG (4) shows the branches that hide most code");
}

const FindingDetails *findings_selected_details(Workbench *workbench)
{
    return selected_details(list_view(workbench));
}

bool findings_await_analysis(Workbench *workbench, FindingDetailsCallback use)
{
    View *view = list_view(workbench);
    const FindingDetails *details = selected_details(view);
    bool ready = details && details->thorough;
    ((Findings *)view_state(view))->awaiting = ready ? NULL : use;
    if (ready)
        use(workbench, details);
    return ready;
}

static unsigned count_open(const Session *session)
{
    unsigned count = 0;
    for (unsigned i = 0; i < session->findings->len; i++)
        count += ((const Finding *)session->findings->pdata[i])->state == FINDING_OPEN;
    return count;
}

const ViewOps findings_view = {
    .name = "Findings",
    .short_name = "Finds",
    .badge = count_open,
    .scope = SCOPE_FINDINGS,
    .hints = "enter=in full,accept,mark,minimize,replay,bisect,export,debug,path,join,split",
    .state_size = sizeof(Findings),
    .load = load_findings,
    .clear = clear_findings,
    .follow = release_rows,
    .selection = findings_selection,
    .enter = open_finding,
    .columns = columns,
    .row_count = count_findings,
    .draw_cell = draw_finding,
    .row_key = finding_identity,
    .sort_key = finding_key,
    .filters = true,
    .selected = on_selection,
    .explain_empty = explain_no_findings,
    .draw_detail = draw_finding_detail,
    .detail_rows = 30,
};

void findings_reread(Workbench *workbench)
{
    view_notify(list_view(workbench), CHANGED_FINDINGS);
    session_refresh(workbench_session(workbench));
}

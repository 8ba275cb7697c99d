/* The Points view: how each point is doing, and for the selected one, what holds it back. */
#include "core/args/lang/spec.h"
#include "core/base/hash.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

#include <string.h>

enum {
    NAME,
    STATE,
    ENGINE,
    RATE,
    BAR,
    BLOCKS,
    GROWTH,
    WEIGHT,
    SEEDS,
    FINDINGS
};
enum {
    MOST_BLOCKERS = 8
};

static const Column columns[] = {
    [NAME] = {"POINT", 18, 40},
    [STATE] = {"STATE", 7, 9, .whole = true},
    [ENGINE] = {"ENGINE", 6, 6, .spare = 4},
    [RATE] = {"EXEC/S", 6, 6, .right = true},
    [BAR] = {"COVERAGE", 10, 36},
    [BLOCKS] = {"BLOCKS", 6, 18, .spare = 3, .right = true, .whole = true},
    [GROWTH] = {"GROWTH", 6, 16, .spare = 2},
    [WEIGHT] = {"WEIGHT", 6, 6, .spare = 1, .right = true},
    [SEEDS] = {"SEEDS", 5, 5, .spare = 5, .right = true},
    [FINDINGS] = {"FINDINGS", 8, 22},
    {0},
};

typedef struct {
    char *point;
    GPtrArray *blockers;
} PointBlockers;

typedef struct {
    PointBlockers found; /* of the selected point, once they have been found */
    int digits;
} Points;

static size_t count_points(View *view)
{
    const Status *status = view_session(view)->status;
    if (!status)
        return 0;
    return status->points->len + status->candidates->len;
}

static const PointStatus *point_at(View *view, size_t row)
{
    if (row >= count_points(view))
        return NULL;
    const Status *status = view_session(view)->status;
    if (row < status->points->len)
        return status->points->pdata[row];
    return status->candidates->pdata[row - status->points->len];
}

const char *points_selected(Workbench *workbench)
{
    View *view = workbench_find_view(workbench, &points_view);
    const PointStatus *point = point_at(view, view_row(view));
    if (!point)
        return NULL;
    return point->name;
}

static void clear_blockers(PointBlockers *found)
{
    g_free(found->point);
    g_clear_pointer(&found->blockers, g_ptr_array_unref);
}

static void free_blockers(void *found)
{
    clear_blockers(found);
    g_free(found);
}

static bool find_blockers(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    PointBlockers *found = data;
    if (reach_find_point(context->reach, found->point, NULL))
        found->blockers = blockers_find(context->reach, found->point, MOST_BLOCKERS);
    return true;
}

static void take_blockers(void *view, void *data)
{
    SWAP(((Points *)view_state(view))->found, *(PointBlockers *)data);
}

static void request_blockers(View *view)
{
    static const JobOps job = {
        .reader = true, .run = find_blockers, .done = take_blockers, .free = free_blockers};
    const PointStatus *point = point_at(view, view_row(view));
    if (!point)
        return;
    PointBlockers *found = g_new0(PointBlockers, 1);
    found->point = g_strdup(point->name);
    view_start_job(view, &job, found, NULL);
}

static const GPtrArray *blockers_of(View *view, const PointStatus *point)
{
    const PointBlockers *found = &((Points *)view_state(view))->found;
    if (!point || g_strcmp0(found->point, point->name))
        return NULL;
    return found->blockers;
}

static void load_points(View *view, Changes changes)
{
    Points *points = view_state(view);
    int name_width = 0, state_width = 0;
    points->digits = 1;
    for (size_t i = 0; i < count_points(view); i++) {
        const PointStatus *point = point_at(view, i);
        name_width = MAX(name_width, (int)strlen(point->name));
        state_width = MAX(state_width, (int)strlen(point->state));
        points->digits = MAX(points->digits, g_snprintf(NULL, 0, "%u", point->blocks_reachable));
    }
    view_fit_column(view, STATE, state_width);
    view_fit_column(view, NAME, name_width);
    view_fit_column(view, BLOCKS, 2 * points->digits + 1);
    view_rows_changed(view);
    if (changes & CHANGED_COVERAGE)
        request_blockers(view);
}

static void clear_points(View *view)
{
    clear_blockers(&((Points *)view_state(view))->found);
}

static unsigned count_findings(const Session *session, const char *point, FindingState state)
{
    unsigned count = 0;
    for (unsigned i = 0; i < session->findings->len; i++) {
        const Finding *finding = session->findings->pdata[i];
        count += finding->state == state && g_str_equal(finding->point, point);
    }
    return count;
}

static void add_findings(Line *line, const Session *session, const char *point, int width)
{
    for (FindingState state = FINDING_OPEN; state <= FINDING_NEEDS_BYPASS; state++) {
        unsigned count = count_findings(session, point, state);
        g_autofree char *text = g_strdup_printf(
            "%s%u %s", line->text->len ? ", " : "", count,
            width < 12 && state == FINDING_EXCLUDED ? "excl." : finding_state_name(state));
        if (count && (!line->text->len || line_width(line) + (int)strlen(text) <= width))
            line_add_text(line, look_of_finding(state), text);
    }
}

static Style style_of_state(const char *state)
{
    if (g_str_equal(state, "failed"))
        return ROLE_BAD | STYLE_BOLD;
    if (g_str_equal(state, "fuzzing") || g_str_equal(state, "screening") ||
        g_str_equal(state, "trying"))
        return ROLE_GOOD;
    return g_str_equal(state, "paused") ? ROLE_WARNING : ROLE_FAINT;
}

static bool is_retired(const PointStatus *point)
{
    return g_str_equal(point->state, "retired");
}

static Growth growth_of(const Session *session, const PointStatus *point)
{
    return (Growth){session_progress(session, point->name), point->seconds, point->blocks_host};
}

static void add_blocks(Line *line, const PointStatus *point, int digits)
{
    line_add(line, ROLE_TEXT, "%u", point->blocks_covered);
    line_add(line, ROLE_FAINT, "/%-*u", digits, point->blocks_reachable);
}

static void draw_point(View *view, size_t row, int column, int width, Line *line)
{
    const Session *session = view_session(view);
    const PointStatus *point = point_at(view, row);
    if (column == NAME && point->fuzz)
        widget_function_name(line, ROLE_FAINT, point->name, width);
    else if (column == NAME)
        widget_function_name(line, ROLE_NAME | STYLE_BOLD, point->name, width);
    else if (column == STATE && point->focused && style_of_state(point->state) == ROLE_GOOD)
        line_add_text(line, ROLE_KEY, "focused");
    else if (column == STATE)
        line_add_text(line, style_of_state(point->state), point->state);
    else if (column == ENGINE && point->engine)
        line_add_text(line, point->engine_reason ? ROLE_WARNING : ROLE_TEXT, point->engine);
    else if (column == RATE && point->rate > 0)
        widget_count(line, ROLE_TEXT, point->rate);
    else if (column == BAR && point->blocks_reachable)
        widget_coverage(line, width, point->blocks_host, point->blocks_covered,
                        point->blocks_reachable);
    else if (column == BLOCKS && point->blocks_reachable)
        add_blocks(line, point, ((Points *)view_state(view))->digits);
    else if (column == GROWTH)
        widget_sparkline(line, width, growth_of(session, point));
    else if (column == WEIGHT && point->share > 0)
        widget_percent(line, ROLE_TEXT, point->share);
    else if (column == SEEDS && (point->seeds || !point->fuzz))
        widget_count(line, ROLE_TEXT, point->seeds);
    else if (column == FINDINGS)
        add_findings(line, session, point->name, width);
}

/* Why it was retired says more than its figures, unless it has found something. */
static const char *reason_for_retiring(View *view, size_t row)
{
    const PointStatus *point = point_at(view, row);
    if (!is_retired(point) || count_findings(view_session(view), point->name, FINDING_OPEN) > 0)
        return NULL;
    return point->message;
}

static SortKey point_key(View *view, size_t row, int column)
{
    const PointStatus *point = point_at(view, row);
    const SortKey keys[] = {
        [NAME] = {.text = point->name},
        [STATE] = {.text = point->state},
        [ENGINE] = {.text = point->engine ? point->engine : ""},
        [RATE] = {.number = point->rate},
        [BAR] = {.number = point->blocks_covered / MAX(point->blocks_reachable, 1.0)},
        [BLOCKS] = {.number = point->blocks_covered},
        [GROWTH] = {.number = (double)point->blocks_covered - point->blocks_host},
        [WEIGHT] = {.number = point->share},
        [SEEDS] = {.number = point->seeds},
        [FINDINGS] = {.number = count_findings(view_session(view), point->name, FINDING_OPEN)},
    };
    return keys[column];
}

static uint64_t point_identity(View *view, size_t row)
{
    return hash_text(point_at(view, row)->name);
}

static void describe_constraints(Page *page, const ConfigPoint *point)
{
    g_autofree char *until = config_format_until(point->until);
    Line *line = page_add(page, ROLE_HEADING, "fuzz     ");
    line_add_text(line, ROLE_TEXT, point->fuzz.text ? point->fuzz.text : "as suggested");
    line_add_text(line_add_text(line, ROLE_HEADING, "    until "), ROLE_TEXT, until);
    if (point->faults != CONFIG_FAULTS_NONE)
        line_add_text(line_add_text(line, ROLE_HEADING, "    faults "), ROLE_TEXT,
                      config_format_faults(point->faults));
    for (size_t i = 0; i < point->require.count; i++)
        line_add_text(page_add(page, ROLE_HEADING, "%-9s", i ? "" : "require"), ROLE_TEXT,
                      point->require.items[i].text);
}

static void describe_choice(Page *page, const PointStatus *point, int width)
{
    if (point->fuzz)
        line_add_text(page_add(page, ROLE_HEADING, "fuzz     "), ROLE_TEXT, point->fuzz);
    if (is_retired(point)) {
        g_autoptr(Line) line = line_add_text(line_new(), ROLE_HEADING, "retired  ");
        page_add_folded(page, line_add_text(line, ROLE_WARNING, point->message), width, 3);
    }
    if (point->fuzz)
        line_add_text(page_add(page, ROLE_HEADING, "chosen   "), ROLE_FAINT,
                      "by vivo, as a candidate; K makes it your point, and d bans it");
    else if (point->automatic)
        line_add_text(page_add(page, ROLE_HEADING, "chosen   "), ROLE_FAINT,
                      "by vivo, which may retire it; K keeps it for good, and d bans it");
}

static void describe_files(Page *page, const Session *session, const ConfigPoint *point)
{
    const Function *function = session_function(session, point->name, NULL);
    if (!function || !arg_list_is_input(point->fuzz.text))
        return;
    g_autofree char *inputs = describe_inputs(target_survey(session->target), function);
    if (inputs)
        line_add_text(page_add(page, ROLE_HEADING, "reads    "), ROLE_TEXT, inputs);
}

static void describe_work(Page *page, const PointStatus *point, int width)
{
    if (point->engine) {
        g_autofree char *time =
            quantity_format_duration((int64_t)(point->seconds * G_USEC_PER_SEC));
        Line *line = page_add(page, ROLE_HEADING, "engine   ");
        widget_count(line_add(line, ROLE_TEXT, "%s: ", point->engine), ROLE_TEXT,
                     (double)point->execs);
        line_add(line, ROLE_TEXT, " executions in %s, %u seed%s, %u context%s", time, point->seeds,
                 text_plural(point->seeds), point->contexts, text_plural(point->contexts));
    }
    if (point->engine_reason)
        page_add_text(page, ROLE_WARNING, 9, width, point->engine_reason);
    if (point->blocks_reachable) {
        Line *line = page_add(page, ROLE_HEADING, "blocks   ");
        line_add(line, ROLE_HOST, "▓ %u by the host  ", point->blocks_host);
        line_add(line, ROLE_GAINED, "█ %u gained  ",
                 point->blocks_covered - MIN(point->blocks_host, point->blocks_covered));
        line_add(line, ROLE_FAINT, "░ %u more within reach",
                 point->blocks_reachable - MIN(point->blocks_covered, point->blocks_reachable));
    }
    if (point->message && !is_retired(point))
        page_add_text(page, g_str_equal(point->state, "failed") ? ROLE_BAD : ROLE_WARNING, 0, width,
                      point->message);
}

static void describe_machines(Page *page, const Status *status, const PointStatus *point, int width)
{
    if (status->machines->len == 0)
        return;
    g_autoptr(GString) others = g_string_new(NULL);
    double rate_here = point->rate;
    for (unsigned i = 0; i < status->machines->len; i++) {
        const MachineStatus *machine = status->machines->pdata[i];
        g_autofree char *rate = quantity_format_rate(machine_status_rate(machine, point->name));
        rate_here -= machine_status_rate(machine, point->name);
        g_string_append_printf(others, ", %s %s", machine->name,
                               g_str_equal(machine->state, "fuzzing") ? rate : machine->state);
        if (g_str_equal(machine->state, "starting") && machine->activity)
            g_string_append_printf(others, " (%s)", machine->activity);
    }
    g_autofree char *rate = quantity_format_rate(rate_here < 0.05 ? 0 : rate_here);
    g_autoptr(Line) line = line_add_text(line_new(), ROLE_HEADING, "machines ");
    line_add(line, ROLE_TEXT, "here %s%s", g_str_equal(point->state, "paused") ? "paused" : rate,
             others->str);
    page_add_folded(page, line, width, 3);
}

static Line *place_of(const Blocker *blocker)
{
    Line *line = line_new();
    describe_place(line, blocker->function->file, blocker->line);
    return line;
}

static void draw_blocker(Area row, const Session *session, const Blocker *blocker, int place_width)
{
    enum {
        ROOMY = 100,
        WIDEST = 130
    };
    g_autoptr(Line) line = line_pad(place_of(blocker), place_width);
    g_autoptr(Line) cost =
        line_add(line_new(), ROLE_FRONTIER, " hides %-4u", blocker->hidden_blocks);
    if (row.width >= ROOMY)
        line_add(cost, ROLE_FAINT, " %4u seed%-1s ", blocker->seeds->len,
                 text_plural(blocker->seeds->len));
    sources_add_line(session->sources, line, blocker->function->file, blocker->line, true);
    int room = MIN(row.width, WIDEST) - line_width(cost);
    area_line(area_part(row, 0, 0, room, 1), 0, 0, line);
    area_line(row, room, 0, cost);
}

/* Returns the rows that it has used. The operands of one condition get one row. */
static int draw_blockers(Area area, const Session *session, const GPtrArray *blockers)
{
    const Blocker *above = NULL;
    int y = 0, place_width = 0;
    for (unsigned i = 0; blockers && i < MIN(blockers->len, (unsigned)area.height); i++) {
        g_autoptr(Line) place = place_of(blockers->pdata[i]);
        place_width = MAX(place_width, line_width(place));
    }
    for (unsigned i = 0; blockers && i < blockers->len && y < area.height; i++) {
        const Blocker *blocker = blockers->pdata[i];
        if (above && above->function == blocker->function && above->line == blocker->line)
            continue;
        int x = area_text(area, 0, y, ROLE_HEADING, y ? "         " : "blockers ");
        if (blocker->kind == BLOCKER_ALLOCATION) {
            area_text(area, x, y, ROLE_FAINT, "out-of-memory paths; F fails allocations");
            return y + 1;
        }
        draw_blocker(area_part(area, x, y++, area.width - x, 1), session, blocker, place_width);
        above = blocker;
    }
    return y;
}

static void draw_point_detail(View *view, size_t row, Area area)
{
    enum {
        LEAST_CHART = 6,
        MOST_CHART = 16
    };
    const Session *session = view_session(view);
    const PointStatus *point = point_at(view, row);
    const ConfigPoint *settings = config_find_point(session->config, point->name);
    widget_function_rule(area, session->program, session_function(session, point->name, NULL));
    Area whole = area;
    area = area_part(area, 3, 1, area.width - 3, area.height - 1);

    g_autoptr(Page) page = page_new();
    if (settings) {
        describe_constraints(page, settings);
        describe_files(page, session, settings);
    }
    describe_choice(page, point, area.width);
    describe_work(page, point, area.width);
    describe_machines(page, session->status, point, area.width);
    area_page(area, page, 0);
    int y = (int)page->len, rows = MAX((area.height - y - LEAST_CHART) / 2, 2);
    y += draw_blockers(area_part(area, 0, y, area.width, MIN(rows, area.height - y)), session,
                       blockers_of(view, point));
    y += area.height - y > LEAST_CHART;
    if (point->seconds > 0)
        widget_chart(area_part(whole, 0, y + 1, whole.width - 1, MIN(area.height - y, MOST_CHART)),
                     growth_of(session, point));
}

static void explain_no_points(View *view, Page *page)
{
    if (session_campaign_runs(view_session(view)) && view_session(view)->status->activity) {
        page_add(page, ROLE_TEXT, "The campaign is getting ready. Its points will appear here.");
        return;
    }
    page_add(page, ROLE_TEXT, "No function is tagged as an amplifier point yet.");
    page_line(page);
    widget_key_line(page, "a", "offers the best points");
    widget_key_line(page, "2", "lists all functions, where t tags one");
}

static void follow_function(View *view, const Selection *selection)
{
    const ConfigPoint *point = session_point_of(view_session(view), selection->function);
    for (size_t i = 0; point && i < count_points(view); i++) {
        if (g_str_equal(point_at(view, i)->name, point->name))
            view_select(view, i);
    }
}

static void point_selection(View *view, Selection *selection)
{
    const PointStatus *point = point_at(view, view_row(view));
    if (point)
        selection_set_function(selection, session_function(view_session(view), point->name, NULL));
}

void points_show_overlay(View *view)
{
    Workbench *workbench = view_workbench(view);
    session_set_coverage_filter(workbench_session(workbench),
                                (CoverageFilter){.point = points_selected(workbench)});
    cfg_open_for_row(view);
}

void points_show_blocker(View *view)
{
    Workbench *workbench = view_workbench(view);
    const GPtrArray *blockers = blockers_of(view, point_at(view, view_row(view)));
    if (!blockers || blockers->len == 0) {
        workbench_say(workbench, ROLE_WARNING, "no branch holds this point back");
        return;
    }
    session_set_coverage_filter(workbench_session(workbench),
                                (CoverageFilter){.point = points_selected(workbench)});
    Selection selection = selection_of_blocker(view_session(view), blockers->pdata[0]);
    workbench_open(workbench, &cfg_view, &selection);
}

static const char *hints_for_row(View *view)
{
    const PointStatus *point = point_at(view, view_row(view));
    if (!point || !point->automatic)
        return NULL;
    if (point->fuzz)
        return "keep,untag=ban,tag,enter=CFG,pause,search=filter,campaign=start/stop";
    return "keep,untag=ban,view-blockers=blockers,constraints,enter=CFG,pause,focus,search=filter,"
           "tag,"
           "campaign=start/stop";
}

const ViewOps points_view = {
    .name = "Points",
    .short_name = "Pts",
    .scope = SCOPE_POINTS,
    .hints = "tag,constraints,enter=CFG,pause,focus,view-blockers=blockers,search=filter,untag,"
             "campaign=start/stop,offer=more points",
    .row_hints = hints_for_row,
    .state_size = sizeof(Points),
    .needs_program = true,
    .load = load_points,
    .clear = clear_points,
    .follow = follow_function,
    .selection = point_selection,
    .enter = cfg_open_for_row,
    .columns = columns,
    .row_count = count_points,
    .draw_cell = draw_point,
    .row_note = reason_for_retiring,
    .columns_before_note = STATE + 1,
    .row_key = point_identity,
    .sort_key = point_key,
    .filters = true,
    .selected = request_blockers,
    .explain_empty = explain_no_points,
    .draw_detail = draw_point_detail,
    .detail_rows = 20,
};

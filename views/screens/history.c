/* The History view: the log, with what became of the selected finding at each commit. */
#include "core/base/hash.h"
#include "core/base/text.h"
#include "views/draw/widgets.h"
#include "views/screens/history_state.h"
#include "views/screens/screens.h"

enum {
    VERDICT,
    HASH,
    DATE,
    AUTHOR,
    SUBJECT
};

static const Column columns[] = {
    [VERDICT] = {"VERDICT", 13, 13},       [HASH] = {"COMMIT", COMMIT_SHORT, COMMIT_SHORT},
    [DATE] = {"DATE", 10, 10, .spare = 1}, [AUTHOR] = {"AUTHOR", 16, 20, .spare = 2},
    [SUBJECT] = {"SUBJECT", 36, 200},      {0},
};

static const struct {
    const char *glyph;
    Style style;
} verdict_looks[] = {
    [VERDICT_SAME_CRASH] = {"✗", ROLE_BAD | STYLE_BOLD},
    [VERDICT_OTHER_CRASH] = {"!", ROLE_WARNING},
    [VERDICT_CLEAN] = {"✓", ROLE_GOOD},
    [VERDICT_UNTESTABLE] = {"?", ROLE_REACHABLE},
};

static size_t count_commits(View *view)
{
    const GPtrArray *commits = ((HistoryViewState *)view_state(view))->commits;
    if (!commits)
        return 0;
    return commits->len;
}

static const Commit *commit_at(View *view, size_t row)
{
    if (row >= count_commits(view))
        return NULL;
    return ((HistoryViewState *)view_state(view))->commits->pdata[row];
}

static const char *selected_id(View *view)
{
    const Finding *finding = findings_selected(view_workbench(view));
    if (!finding)
        return NULL;
    return finding->id;
}

static void load_history(View *view, Changes changes)
{
    const HistoryViewState *state = view_state(view);
    if (changes & CHANGED_CONFIG || (changes & CHANGED_FINDINGS && !state->finding))
        history_view_read(view, selected_id(view));
}

static void follow_finding(View *view, const Selection *selection G_GNUC_UNUSED)
{
    history_view_read(view, selected_id(view));
}

static void add_verdict(Line *line, const HistoryViewState *state, const char *hash)
{
    const Mark *mark = g_hash_table_lookup(state->marks, hash);
    if (!g_strcmp0(hash, state->testing))
        line_add_text(line, ROLE_KEY, "● testing");
    else if (!g_strcmp0(hash, state->culprit))
        line_add_text(line, ROLE_FRONTIER | STYLE_BOLD,
                      state->seeks_fix ? "► the fix" : "► culprit");
    else if (!g_strcmp0(hash, state->bounds[0]) || !g_strcmp0(hash, state->bounds[1]))
        line_add_text(line, ROLE_KEY, g_strcmp0(hash, state->bounds[0]) ? "good end" : "bad end");
    else if (mark)
        line_add(line, verdict_looks[mark->verdict].style, "%s %s",
                 verdict_looks[mark->verdict].glyph, verdict_name(mark->verdict));
    else if (g_hash_table_contains(state->candidates, hash))
        line_add_text(line, ROLE_FRONTIER, "┃ in range");
}

static void draw_commit(View *view, size_t row, int column, int width G_GNUC_UNUSED, Line *line)
{
    const HistoryViewState *state = view_state(view);
    const Commit *commit = commit_at(view, row);
    bool ruled_out = state->bisecting && g_hash_table_size(state->candidates) > 0 &&
                     !g_hash_table_contains(state->candidates, commit->hash);
    bool real = !g_str_equal(commit->hash, COMMIT_UNCOMMITTED);
    if (column == VERDICT) {
        add_verdict(line, state, commit->hash);
    } else if (column == HASH && real) {
        line_add(line, ROLE_PLACE, "%.*s", COMMIT_SHORT, commit->hash);
    } else if (column == DATE && real) {
        g_autofree char *date = commit_format_date(commit);
        line_add(line, ROLE_FAINT, "%.10s", date);
    } else if (column == AUTHOR && real) {
        line_add_text(line, ROLE_FAINT, commit->author);
    } else if (column == SUBJECT) {
        for (char **ref = commit->refs; ref && *ref; ref++)
            line_add(line, ROLE_KEY, "[%s] ", *ref);
        line_add_text(line, ruled_out ? ROLE_FAINT : ROLE_TEXT, commit->subject);
    }
}

static bool commit_matches(View *view, size_t row, const char *word)
{
    const Commit *commit = commit_at(view, row);
    return g_str_has_prefix(commit->hash, word) || view_text_has(commit->message, word) ||
           view_text_has(commit->author, word) ||
           (commit->refs && g_strv_contains((const char *const *)commit->refs, word));
}

static uint64_t commit_identity(View *view, size_t row)
{
    return hash_text(commit_at(view, row)->hash);
}

static void request_patch(View *view)
{
    history_view_read_patch(view, commit_at(view, view_row(view))->hash);
}

static void draw_title(View *view, Area area)
{
    const Finding *finding =
        session_finding(view_session(view), ((HistoryViewState *)view_state(view))->finding);
    g_autoptr(Line) title = NULL;
    if (finding)
        title = finding_details_title(finding);
    else
        title = line_add_text(line_new(), ROLE_FAINT,
                              "when there is a finding, it can be replayed and bisected here");
    widget_rule(area, title, NULL);
}

/* The whole log in one row, oldest on the left, so that a range of any length is seen to narrow. */
static void draw_timeline(View *view, Area row)
{
    const HistoryViewState *state = view_state(view);
    size_t count = count_commits(view);
    area_fill(row, ROLE_FAINT, U'─');
    for (int layer = 0; layer < 3; layer++) {
        for (size_t i = 0; i < count; i++) {
            const char *hash = commit_at(view, count - 1 - i)->hash;
            int x = (int)(i * row.width / count), end = (int)((i + 1) * row.width / count);
            const Mark *mark = NULL;
            if (layer == 1)
                mark = g_hash_table_lookup(state->marks, hash);
            if (layer == 0 && g_hash_table_contains(state->candidates, hash))
                area_fill(area_part(row, x, 0, MAX(end - x, 1), 1), ROLE_FRONTIER, U'█');
            else if (mark)
                area_text(row, x, 0, verdict_looks[mark->verdict].style,
                          verdict_looks[mark->verdict].glyph);
            else if (layer == 2 && !g_strcmp0(hash, state->testing))
                area_put(row, x, 0, ROLE_KEY, U'●');
            else if (layer == 2 && !g_strcmp0(hash, state->culprit))
                area_put(row, x, 0, ROLE_FRONTIER | STYLE_BOLD, U'▼');
        }
    }
}

static void describe_bisect(Page *page, const HistoryViewState *state, int width)
{
    unsigned left = g_hash_table_size(state->candidates);
    if (state->summary)
        page_add_text(page, ROLE_FRONTIER | STYLE_BOLD, 0, width, state->summary);
    else if (state->bisecting && left == 0)
        page_add(page, ROLE_FRONTIER, "step %u: looking for the ends of the range",
                 state->steps_done + 1);
    else if (state->bisecting)
        page_add(page, ROLE_FRONTIER, "step %u: %u commit%s in range, about %u step%s to go",
                 state->steps_done + 1, left, text_plural(left), state->steps_left,
                 text_plural(state->steps_left));
}

static void draw_commit_detail(View *view, size_t row, Area area)
{
    const HistoryViewState *state = view_state(view);
    const Commit *commit = commit_at(view, row);
    const Mark *mark = g_hash_table_lookup(state->marks, commit->hash);
    g_autoptr(Page) page = page_new();
    area_text(area, 0, 0, ROLE_FAINT, " old ");
    draw_timeline(view, area_part(area, 5, 0, area.width - 10, 1));
    area_text(area, area.width - 5, 0, ROLE_FAINT, " new ");
    area = area_part(area, 1, 1, area.width - 1, area.height - 1);
    describe_bisect(page, state, area.width);
    g_autofree char *name = commit_name(commit->hash);
    Line *line = page_add(page, ROLE_PLACE, "%s  ", name);
    line_add(line_add_text(line, ROLE_TEXT | STYLE_BOLD, commit->subject), ROLE_FAINT, "  %s",
             commit->author);
    if (mark)
        page_add(page, verdict_looks[mark->verdict].style & STYLE_ROLE_MASK, "%s: %s",
                 verdict_name(mark->verdict), mark->reason);
    area_page(area, page, 0);
    if (state->patch)
        area_page(area_part(area, 0, (int)page->len, area.width, area.height - (int)page->len),
                  state->patch, state->first_hunk);
}

static void open_patch(View *view)
{
    HistoryViewState *state = view_state(view);
    if (!state->patch)
        return;
    pager_open(view_workbench(view), commit_at(view, view_row(view))->subject,
               g_steal_pointer(&state->patch));
    request_patch(view);
}

static void explain_no_log(View *view, Page *page)
{
    const char *failure = ((HistoryViewState *)view_state(view))->failure;
    page_add_text(page, failure ? ROLE_TEXT : ROLE_FAINT, 0,
                  workbench_width(view_workbench(view)) - 6,
                  failure ? failure : "Reading the log…");
}

static bool check_can_test(View *view)
{
    const HistoryViewState *state = view_state(view);
    const char *trouble = NULL;
    if (history_view_is_busy(view))
        trouble = "a replay or bisect is running; Ctrl-C cancels it";
    else if (!state->finding)
        trouble = "there is no finding to replay";
    if (trouble)
        workbench_say(view_workbench(view), ROLE_WARNING, "%s", trouble);
    return !trouble;
}

void history_replay_here(View *view)
{
    const Commit *commit = commit_at(view, view_row(view));
    if (commit && check_can_test(view))
        history_view_replay(view, commit->hash);
}

void history_bisect(View *shown, int fix)
{
    View *view = workbench_open(view_workbench(shown), &history_view, NULL);
    if (check_can_test(view))
        history_view_bisect(view, fix);
}

void history_set_bound(View *view, int good)
{
    char **bound = &((HistoryViewState *)view_state(view))->bounds[good];
    const Commit *commit = commit_at(view, view_row(view));
    if (!commit || g_str_equal(commit->hash, COMMIT_UNCOMMITTED)) {
        workbench_say(view_workbench(view), ROLE_WARNING, "only a commit can be an end");
        return;
    }
    char *hash = NULL;
    if (g_strcmp0(*bound, commit->hash) != 0)
        hash = g_strdup(commit->hash);
    g_free(*bound);
    *bound = hash;
}

const ViewOps history_view = {
    .name = "History",
    .short_name = "Hist",
    .scope = SCOPE_HISTORY,
    .hints = "replay=replay here,bisect,bisect-fix=find the fix,enter=diff,search,good,bad",
    .state_size = sizeof(HistoryViewState),
    .keeps_state = true,
    .load = load_history,
    .clear = history_view_clear,
    .follow = follow_finding,
    .enter = open_patch,
    .columns = columns,
    .row_count = count_commits,
    .draw_cell = draw_commit,
    .row_key = commit_identity,
    .matches = commit_matches,
    .selected = request_patch,
    .explain_empty = explain_no_log,
    .draw_title = draw_title,
    .draw_detail = draw_commit_detail,
    .detail_rows = 30,
};

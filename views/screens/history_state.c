#include "views/screens/history_state.h"

#include "core/base/error.h"
#include "views/frame/workbench.h"
#include "views/screens/patch.h"

enum {
    MOST_COMMITS = 20000
};

/* A job's question, and whichever answers it has. */
typedef struct {
    char *finding_id;
    char *commit;
    char *bounds[2];
    bool fix;
    const Work *work;

    GPtrArray *commits;
    GHashTable *marks;
    Page *patch;
    unsigned first_hunk;
    Bisection *bisection;
} Inquiry;

/* From a running bisect. */
typedef struct {
    char *testing;
    GHashTable *marks;
    GStrv candidates;
    unsigned steps_done, steps_left;
} Bulletin;

static void free_mark(void *mark)
{
    g_free(((Mark *)mark)->reason);
    g_free(mark);
}

static GHashTable *new_marks(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_mark);
}

static void add_mark(GHashTable *marks, const CommitReplay *visit)
{
    Mark mark = {visit->verdict, g_strdup(visit->reason)};
    g_hash_table_insert(marks, g_strdup(visit->commit), g_memdup2(&mark, sizeof mark));
}

static void add_marks(GHashTable *marks, const GPtrArray *visits)
{
    for (unsigned i = 0; i < visits->len; i++)
        add_mark(marks, visits->pdata[i]);
}

static void take_marks(HistoryViewState *state, GHashTable *marks)
{
    GHashTableIter iterator;
    void *commit, *mark;
    for (g_hash_table_iter_init(&iterator, marks);
         g_hash_table_iter_next(&iterator, &commit, &mark);) {
        g_hash_table_iter_steal(&iterator);
        g_hash_table_insert(state->marks, commit, mark);
    }
}

static Inquiry *new_inquiry(View *view, const char *commit)
{
    const HistoryViewState *state = view_state(view);
    Inquiry *inquiry = g_new0(Inquiry, 1);
    *inquiry = (Inquiry){.finding_id = g_strdup(state->finding),
                         .commit = g_strdup(commit),
                         .bounds = {g_strdup(state->bounds[0]), g_strdup(state->bounds[1])},
                         .marks = new_marks()};
    return inquiry;
}

static void free_inquiry(void *data)
{
    Inquiry *inquiry = data;
    g_free(inquiry->finding_id);
    g_free(inquiry->commit);
    g_free(inquiry->bounds[0]);
    g_free(inquiry->bounds[1]);
    g_hash_table_unref(inquiry->marks);
    g_clear_pointer(&inquiry->commits, g_ptr_array_unref);
    g_clear_pointer(&inquiry->patch, g_ptr_array_unref);
    g_clear_pointer(&inquiry->bisection, bisection_free);
    g_free(inquiry);
}

/* `finding` stays NULL if the inquiry has none. */
static History *open_history(const Work *work, const Inquiry *inquiry, Finding **finding,
                             GError **error)
{
    if (inquiry->finding_id && !(*finding = finding_load(work->store, inquiry->finding_id, error)))
        return NULL;
    return history_open(work->project, work->config, error);
}

static bool read_log(const Work *work, void *data, GError **error)
{
    Inquiry *inquiry = data;
    g_autoptr(Finding) finding = NULL;
    g_autoptr(History) history = open_history(work, inquiry, &finding, error);
    Repo *repo = history ? history_repo(history) : NULL;
    if (!repo || !(inquiry->commits = commit_log(repo, MOST_COMMITS, work->task, error)))
        return false;
    Commit *changes = repo_is_dirty(repo) ? commit_load(repo, COMMIT_UNCOMMITTED, NULL) : NULL;
    if (changes)
        g_ptr_array_insert(inquiry->commits, 0, changes);
    if (!finding)
        return true;
    g_autoptr(GHashTable) known = history_known(history, finding, error);
    g_autoptr(GList) visits = known ? g_hash_table_get_values(known) : NULL;
    for (const GList *visit = visits; visit; visit = visit->next)
        add_mark(inquiry->marks, visit->data);
    return known != NULL;
}

static void select_commit(View *view, const char *hash)
{
    const GPtrArray *commits = ((HistoryViewState *)view_state(view))->commits;
    for (unsigned i = 0; commits && hash && i < commits->len; i++) {
        if (g_str_equal(((const Commit *)commits->pdata[i])->hash, hash))
            view_select(view, i);
    }
}

static void take_log(void *view, void *data)
{
    HistoryViewState *state = view_state(view);
    Inquiry *inquiry = data;
    SWAP(state->commits, inquiry->commits);
    g_clear_pointer(&state->failure, g_free);
    take_marks(state, inquiry->marks);
    view_rows_changed(view);
    select_commit(view, state->bisecting ? state->testing : NULL);
    if (state->patch_commit)
        history_view_read_patch(view, state->patch_commit);
}

static void note_no_log(void *view, const GError *error)
{
    HistoryViewState *state = view_state(view);
    g_free(state->failure);
    state->failure = g_strdup(error->message);
}

static void forget_bisect(HistoryViewState *state)
{
    g_hash_table_remove_all(state->candidates);
    g_clear_pointer(&state->summary, g_free);
    g_clear_pointer(&state->culprit, g_free);
    state->steps_done = state->steps_left = 0;
}

static void forget_bounds(HistoryViewState *state)
{
    g_clear_pointer(&state->bounds[0], g_free);
    g_clear_pointer(&state->bounds[1], g_free);
}

bool history_view_is_busy(View *view)
{
    const HistoryViewState *state = view_state(view);
    return state->bisecting || state->testing;
}

void history_view_read(View *view, const char *finding)
{
    static const JobOps job = {
        .run = read_log, .done = take_log, .failed = note_no_log, .free = free_inquiry};
    HistoryViewState *state = view_state(view);
    if (!state->marks) {
        state->marks = new_marks();
        state->candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    if (!history_view_is_busy(view) && g_strcmp0(finding, state->finding) != 0) {
        g_free(state->finding);
        state->finding = g_strdup(finding);
        g_hash_table_remove_all(state->marks);
        forget_bisect(state);
        forget_bounds(state);
    }
    if (view_session(view)->config)
        view_start_job(view, &job, new_inquiry(view, NULL), NULL);
}

void history_view_clear(View *view)
{
    HistoryViewState *state = view_state(view);
    if (state->marks)
        forget_bisect(state);
    forget_bounds(state);
    g_clear_pointer(&state->commits, g_ptr_array_unref);
    g_clear_pointer(&state->marks, g_hash_table_unref);
    g_clear_pointer(&state->candidates, g_hash_table_unref);
    g_clear_pointer(&state->patch, g_ptr_array_unref);
    g_free(state->failure);
    g_free(state->finding);
    g_free(state->testing);
    g_free(state->patch_commit);
}

static bool read_patch(const Work *work, void *data, GError **error)
{
    Inquiry *inquiry = data;
    g_autoptr(Finding) finding = NULL;
    g_autoptr(History) history = open_history(work, inquiry, &finding, error);
    if (!history)
        return false;
    g_auto(GStrv) suspects = finding ? history_stack_functions(history, finding) : NULL;
    inquiry->patch =
        patch_page(history_repo(history), inquiry->commit, (const char *const *)suspects,
                   &inquiry->first_hunk, work->task, error);
    return inquiry->patch != NULL;
}

static void take_patch(void *view, void *data)
{
    HistoryViewState *state = view_state(view);
    Inquiry *inquiry = data;
    SWAP(state->patch, inquiry->patch);
    state->first_hunk = inquiry->first_hunk;
}

void history_view_read_patch(View *view, const char *commit)
{
    static const JobOps job = {.run = read_patch, .done = take_patch, .free = free_inquiry};
    HistoryViewState *state = view_state(view);
    if (g_strcmp0(commit, state->patch_commit) != 0) {
        g_clear_pointer(&state->patch, g_ptr_array_unref);
        g_free(state->patch_commit);
        state->patch_commit = g_strdup(commit);
    }
    view_start_job(view, &job, new_inquiry(view, commit), NULL);
}

static void end_testing(HistoryViewState *state)
{
    state->bisecting = false;
    g_clear_pointer(&state->testing, g_free);
}

static void report_failure(void *view, const GError *error)
{
    HistoryViewState *state = view_state(view);
    if (!g_error_matches(error, VIVO_ERROR, VIVO_ERROR_CANCELLED))
        workbench_fail(view_workbench(view), error);
    else
        workbench_announce(view_workbench(view), ROLE_WARNING,
                           state->bisecting ? "cancelled; the same key resumes the bisect"
                                            : "the replay was cancelled");
    end_testing(state);
}

static bool run_replay(const Work *work, void *data, GError **error)
{
    const Inquiry *inquiry = data;
    g_autoptr(Finding) finding = NULL;
    g_autoptr(History) history = open_history(work, inquiry, &finding, error);
    g_autoptr(CommitReplay) visit =
        history ? history_replay(history, finding, inquiry->commit, HISTORY_RETRY_UNTESTABLE,
                                 work->task, error)
                : NULL;
    if (visit)
        add_mark(inquiry->marks, visit);
    return visit != NULL;
}

static void take_verdict(void *view, void *data)
{
    take_marks(view_state(view), ((Inquiry *)data)->marks);
    end_testing(view_state(view));
}

void history_view_replay(View *view, const char *commit)
{
    static const JobOps job = {
        .run = run_replay, .done = take_verdict, .failed = report_failure, .free = free_inquiry};
    g_autofree char *name = commit_name(commit);
    g_autofree char *label = g_strconcat("replaying at ", name, NULL);
    ((HistoryViewState *)view_state(view))->testing = g_strdup(commit);
    view_start_job(view, &job, new_inquiry(view, commit), label);
}

static void set_candidates(HistoryViewState *state, char *const *candidates)
{
    g_hash_table_remove_all(state->candidates);
    for (size_t i = 0; candidates && candidates[i]; i++)
        g_hash_table_add(state->candidates, g_strdup(candidates[i]));
}

static void take_bulletin(void *view, void *news)
{
    HistoryViewState *state = view_state(view);
    Bulletin *bulletin = news;
    SWAP(state->testing, bulletin->testing);
    take_marks(state, bulletin->marks);
    set_candidates(state, bulletin->candidates);
    state->steps_done = bulletin->steps_done;
    state->steps_left = bulletin->steps_left;
    select_commit(view, state->testing);
}

static void free_bulletin(void *news)
{
    Bulletin *bulletin = news;
    g_free(bulletin->testing);
    g_hash_table_unref(bulletin->marks);
    g_strfreev(bulletin->candidates);
    g_free(bulletin);
}

static void observe(const BisectProgress *progress, void *inquiry)
{
    Bulletin bulletin = {g_strdup(progress->testing), new_marks(),
                         g_new0(char *, progress->n_candidates + 1), progress->steps->len,
                         progress->steps_left};
    add_marks(bulletin.marks, progress->steps);
    for (unsigned i = 0; progress->candidates && i < progress->n_candidates; i++)
        bulletin.candidates[i] = g_strdup(progress->candidates[i]);
    work_post(((Inquiry *)inquiry)->work, take_bulletin, g_memdup2(&bulletin, sizeof bulletin),
              free_bulletin);
}

static bool run_bisect(const Work *work, void *data, GError **error)
{
    Inquiry *inquiry = data;
    const BisectPlan plan = {.good = inquiry->bounds[1],
                             .bad = inquiry->bounds[0],
                             .fix = inquiry->fix,
                             .observer = observe,
                             .data = inquiry};
    g_autoptr(Finding) finding = NULL;
    g_autoptr(History) history = open_history(work, inquiry, &finding, error);
    inquiry->work = work;
    inquiry->bisection = history ? bisect_run(history, finding, &plan, work->task, error) : NULL;
    return inquiry->bisection != NULL;
}

static void take_bisection(void *view, void *data)
{
    HistoryViewState *state = view_state(view);
    Bisection *bisection = ((Inquiry *)data)->bisection;
    end_testing(state);
    forget_bounds(state);
    add_marks(state->marks, bisection->steps);
    set_candidates(state, bisection->candidates);
    state->steps_done = bisection->steps->len;
    select_commit(view, bisection->commit ? bisection->commit : bisection->candidates[0]);
    SWAP(state->summary, bisection->summary);
    if (bisection->result != BISECT_AT_LEAST_SINCE)
        SWAP(state->culprit, bisection->commit);
    journal_add(workbench_journal(view_workbench(view)), ROLE_GOOD, state->summary);
    if (workbench_view(view_workbench(view)) != view)
        workbench_say(view_workbench(view), ROLE_GOOD, "the bisect has ended; 8 shows its result");
}

void history_view_bisect(View *view, bool fix)
{
    static const JobOps job = {
        .run = run_bisect, .done = take_bisection, .failed = report_failure, .free = free_inquiry};
    HistoryViewState *state = view_state(view);
    Inquiry *inquiry = new_inquiry(view, NULL);
    forget_bisect(state);
    state->bisecting = true;
    state->seeks_fix = inquiry->fix = fix;
    view_start_job(view, &job, inquiry, "bisecting");
}

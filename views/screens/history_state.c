#include "views/screens/history_state.h"

#include "core/actions/history.h"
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
    const JobContext *context;

    GPtrArray *commits;
    GHashTable *marks;
    Page *patch;
    unsigned first_hunk;
    Bisection *bisection;
} HistoryJob;

/* From a running bisect. */
typedef struct {
    char *testing;
    GHashTable *marks;
    GStrv candidates;
    unsigned steps_done, steps_left;
} BisectUpdate;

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

static HistoryJob *new_job(View *view, const char *commit)
{
    const HistoryViewState *state = view_state(view);
    HistoryJob *job = g_new0(HistoryJob, 1);
    *job = (HistoryJob){.finding_id = g_strdup(state->finding),
                        .commit = g_strdup(commit),
                        .bounds = {g_strdup(state->bounds[0]), g_strdup(state->bounds[1])},
                        .marks = new_marks()};
    return job;
}

static void free_job(void *data)
{
    HistoryJob *job = data;
    g_free(job->finding_id);
    g_free(job->commit);
    g_free(job->bounds[0]);
    g_free(job->bounds[1]);
    g_hash_table_unref(job->marks);
    g_clear_pointer(&job->commits, g_ptr_array_unref);
    g_clear_pointer(&job->patch, g_ptr_array_unref);
    g_clear_pointer(&job->bisection, bisection_free);
    g_free(job);
}

/* `finding` stays NULL if the job has none. */
static History *open_history(const JobContext *context, const HistoryJob *job, Finding **finding,
                             GError **error)
{
    if (job->finding_id && !(*finding = finding_load(context->store, job->finding_id, error)))
        return NULL;
    return history_open(context->project, context->config, error);
}

static bool read_log(const JobContext *context, void *data, GError **error)
{
    HistoryJob *job = data;
    g_autoptr(Finding) finding = NULL;
    g_autoptr(History) history = open_history(context, job, &finding, error);
    if (!history)
        return false;
    Repo *repo = history_repo(history);
    if (!repo || !(job->commits = commit_log(repo, MOST_COMMITS, context->task, error)))
        return false;
    Commit *changes = NULL;
    if (repo_is_dirty(repo))
        changes = commit_load(repo, COMMIT_UNCOMMITTED, NULL);
    if (changes)
        g_ptr_array_insert(job->commits, 0, changes);
    if (!finding)
        return true;
    g_autoptr(GHashTable) known = history_known(history, finding, error);
    g_autoptr(GList) visits = NULL;
    if (known)
        visits = g_hash_table_get_values(known);
    for (const GList *visit = visits; visit; visit = visit->next)
        add_mark(job->marks, visit->data);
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
    HistoryJob *job = data;
    SWAP(state->commits, job->commits);
    g_clear_pointer(&state->failure, g_free);
    take_marks(state, job->marks);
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
    static const JobOps ops = {
        .run = read_log, .done = take_log, .failed = note_no_log, .free = free_job};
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
        view_start_job(view, &ops, new_job(view, NULL), NULL);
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

static bool read_patch(const JobContext *context, void *data, GError **error)
{
    HistoryJob *job = data;
    g_autoptr(Finding) finding = NULL;
    g_autoptr(History) history = open_history(context, job, &finding, error);
    if (!history)
        return false;
    job->patch = patch_page(history, job->commit, finding, &job->first_hunk, context->task, error);
    return job->patch != NULL;
}

static void take_patch(void *view, void *data)
{
    HistoryViewState *state = view_state(view);
    HistoryJob *job = data;
    SWAP(state->patch, job->patch);
    state->first_hunk = job->first_hunk;
}

void history_view_read_patch(View *view, const char *commit)
{
    static const JobOps ops = {.run = read_patch, .done = take_patch, .free = free_job};
    HistoryViewState *state = view_state(view);
    if (g_strcmp0(commit, state->patch_commit) != 0) {
        g_clear_pointer(&state->patch, g_ptr_array_unref);
        g_free(state->patch_commit);
        state->patch_commit = g_strdup(commit);
    }
    view_start_job(view, &ops, new_job(view, commit), NULL);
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

static bool run_replay(const JobContext *context, void *data, GError **error)
{
    const HistoryJob *job = data;
    const char *const ids[] = {job->finding_id, NULL};
    const char *const commits[] = {job->commit, NULL};
    ActionContext action = job_action_context(context);
    g_autoptr(GPtrArray) replays = action_replay_at(&action, ids, commits, false, error);
    if (replays)
        add_marks(job->marks, replays);
    return replays != NULL;
}

static void take_verdict(void *view, void *data)
{
    take_marks(view_state(view), ((HistoryJob *)data)->marks);
    end_testing(view_state(view));
}

void history_view_replay(View *view, const char *commit)
{
    static const JobOps ops = {
        .run = run_replay, .done = take_verdict, .failed = report_failure, .free = free_job};
    g_autofree char *name = commit_name(commit);
    g_autofree char *label = g_strconcat("replaying at ", name, NULL);
    ((HistoryViewState *)view_state(view))->testing = g_strdup(commit);
    view_start_job(view, &ops, new_job(view, commit), label);
}

static void set_candidates(HistoryViewState *state, char *const *candidates)
{
    g_hash_table_remove_all(state->candidates);
    for (size_t i = 0; candidates && candidates[i]; i++)
        g_hash_table_add(state->candidates, g_strdup(candidates[i]));
}

static void take_update(void *view, void *news)
{
    HistoryViewState *state = view_state(view);
    BisectUpdate *update = news;
    SWAP(state->testing, update->testing);
    take_marks(state, update->marks);
    set_candidates(state, update->candidates);
    state->steps_done = update->steps_done;
    state->steps_left = update->steps_left;
    select_commit(view, state->testing);
}

static void free_update(void *news)
{
    BisectUpdate *update = news;
    g_free(update->testing);
    g_hash_table_unref(update->marks);
    g_strfreev(update->candidates);
    g_free(update);
}

static void observe(const BisectProgress *progress, void *job)
{
    BisectUpdate update = {g_strdup(progress->testing), new_marks(),
                           g_new0(char *, progress->n_candidates + 1), progress->steps->len,
                           progress->steps_left};
    add_marks(update.marks, progress->steps);
    for (unsigned i = 0; progress->candidates && i < progress->n_candidates; i++)
        update.candidates[i] = g_strdup(progress->candidates[i]);
    job_post(((HistoryJob *)job)->context, take_update, g_memdup2(&update, sizeof update),
             free_update);
}

static bool run_bisect(const JobContext *context, void *data, GError **error)
{
    HistoryJob *job = data;
    const BisectPlan plan = {.good = job->bounds[1],
                             .bad = job->bounds[0],
                             .fix = job->fix,
                             .observer = observe,
                             .data = job};
    ActionContext action = job_action_context(context);
    job->context = context;
    job->bisection = action_bisect(&action, job->finding_id, &plan, error);
    return job->bisection != NULL;
}

static void take_bisection(void *view, void *data)
{
    HistoryViewState *state = view_state(view);
    Bisection *bisection = ((HistoryJob *)data)->bisection;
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
    static const JobOps ops = {
        .run = run_bisect, .done = take_bisection, .failed = report_failure, .free = free_job};
    HistoryViewState *state = view_state(view);
    HistoryJob *job = new_job(view, NULL);
    forget_bisect(state);
    state->bisecting = true;
    state->seeks_fix = job->fix = fix;
    view_start_job(view, &ops, job, "bisecting");
}

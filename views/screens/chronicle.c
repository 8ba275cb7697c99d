#include "views/screens/chronicle.h"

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

static void take_marks(Chronicle *chronicle, GHashTable *marks)
{
    GHashTableIter iterator;
    void *commit, *mark;
    for (g_hash_table_iter_init(&iterator, marks);
         g_hash_table_iter_next(&iterator, &commit, &mark);) {
        g_hash_table_iter_steal(&iterator);
        g_hash_table_insert(chronicle->marks, commit, mark);
    }
}

static Inquiry *new_inquiry(View *view, const char *commit)
{
    const Chronicle *chronicle = view_state(view);
    Inquiry *inquiry = g_new0(Inquiry, 1);
    *inquiry = (Inquiry){.finding_id = g_strdup(chronicle->finding),
                         .commit = g_strdup(commit),
                         .bounds = {g_strdup(chronicle->bounds[0]), g_strdup(chronicle->bounds[1])},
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
    const GPtrArray *commits = ((Chronicle *)view_state(view))->commits;
    for (unsigned i = 0; commits && hash && i < commits->len; i++) {
        if (g_str_equal(((const Commit *)commits->pdata[i])->hash, hash))
            view_select(view, i);
    }
}

static void take_log(void *view, void *data)
{
    Chronicle *chronicle = view_state(view);
    Inquiry *inquiry = data;
    SWAP(chronicle->commits, inquiry->commits);
    g_clear_pointer(&chronicle->failure, g_free);
    take_marks(chronicle, inquiry->marks);
    view_rows_changed(view);
    select_commit(view, chronicle->bisecting ? chronicle->testing : NULL);
    if (chronicle->patch_commit)
        chronicle_read_patch(view, chronicle->patch_commit);
}

static void note_no_log(void *view, const GError *error)
{
    Chronicle *chronicle = view_state(view);
    g_free(chronicle->failure);
    chronicle->failure = g_strdup(error->message);
}

static void forget_bisect(Chronicle *chronicle)
{
    g_hash_table_remove_all(chronicle->candidates);
    g_clear_pointer(&chronicle->summary, g_free);
    g_clear_pointer(&chronicle->culprit, g_free);
    chronicle->steps_done = chronicle->steps_left = 0;
}

static void forget_bounds(Chronicle *chronicle)
{
    g_clear_pointer(&chronicle->bounds[0], g_free);
    g_clear_pointer(&chronicle->bounds[1], g_free);
}

bool chronicle_is_busy(View *view)
{
    const Chronicle *chronicle = view_state(view);
    return chronicle->bisecting || chronicle->testing;
}

void chronicle_read(View *view, const char *finding)
{
    static const JobOps job = {
        .run = read_log, .done = take_log, .failed = note_no_log, .free = free_inquiry};
    Chronicle *chronicle = view_state(view);
    if (!chronicle->marks) {
        chronicle->marks = new_marks();
        chronicle->candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    if (!chronicle_is_busy(view) && g_strcmp0(finding, chronicle->finding) != 0) {
        g_free(chronicle->finding);
        chronicle->finding = g_strdup(finding);
        g_hash_table_remove_all(chronicle->marks);
        forget_bisect(chronicle);
        forget_bounds(chronicle);
    }
    if (view_session(view)->config)
        view_start_job(view, &job, new_inquiry(view, NULL), NULL);
}

void chronicle_clear(View *view)
{
    Chronicle *chronicle = view_state(view);
    if (chronicle->marks)
        forget_bisect(chronicle);
    forget_bounds(chronicle);
    g_clear_pointer(&chronicle->commits, g_ptr_array_unref);
    g_clear_pointer(&chronicle->marks, g_hash_table_unref);
    g_clear_pointer(&chronicle->candidates, g_hash_table_unref);
    g_clear_pointer(&chronicle->patch, g_ptr_array_unref);
    g_free(chronicle->failure);
    g_free(chronicle->finding);
    g_free(chronicle->testing);
    g_free(chronicle->patch_commit);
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
    Chronicle *chronicle = view_state(view);
    Inquiry *inquiry = data;
    SWAP(chronicle->patch, inquiry->patch);
    chronicle->first_hunk = inquiry->first_hunk;
}

void chronicle_read_patch(View *view, const char *commit)
{
    static const JobOps job = {.run = read_patch, .done = take_patch, .free = free_inquiry};
    Chronicle *chronicle = view_state(view);
    if (g_strcmp0(commit, chronicle->patch_commit) != 0) {
        g_clear_pointer(&chronicle->patch, g_ptr_array_unref);
        g_free(chronicle->patch_commit);
        chronicle->patch_commit = g_strdup(commit);
    }
    view_start_job(view, &job, new_inquiry(view, commit), NULL);
}

static void end_testing(Chronicle *chronicle)
{
    chronicle->bisecting = false;
    g_clear_pointer(&chronicle->testing, g_free);
}

static void report_failure(void *view, const GError *error)
{
    Chronicle *chronicle = view_state(view);
    if (!g_error_matches(error, VIVO_ERROR, VIVO_ERROR_CANCELLED))
        workbench_fail(view_workbench(view), error);
    else
        workbench_announce(view_workbench(view), ROLE_WARNING,
                           chronicle->bisecting ? "cancelled; the same key resumes the bisect"
                                                : "the replay was cancelled");
    end_testing(chronicle);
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

void chronicle_replay(View *view, const char *commit)
{
    static const JobOps job = {
        .run = run_replay, .done = take_verdict, .failed = report_failure, .free = free_inquiry};
    g_autofree char *name = commit_name(commit);
    g_autofree char *label = g_strconcat("replaying at ", name, NULL);
    ((Chronicle *)view_state(view))->testing = g_strdup(commit);
    view_start_job(view, &job, new_inquiry(view, commit), label);
}

static void set_candidates(Chronicle *chronicle, char *const *candidates)
{
    g_hash_table_remove_all(chronicle->candidates);
    for (size_t i = 0; candidates && candidates[i]; i++)
        g_hash_table_add(chronicle->candidates, g_strdup(candidates[i]));
}

static void take_bulletin(void *view, void *news)
{
    Chronicle *chronicle = view_state(view);
    Bulletin *bulletin = news;
    SWAP(chronicle->testing, bulletin->testing);
    take_marks(chronicle, bulletin->marks);
    set_candidates(chronicle, bulletin->candidates);
    chronicle->steps_done = bulletin->steps_done;
    chronicle->steps_left = bulletin->steps_left;
    select_commit(view, chronicle->testing);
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
    Chronicle *chronicle = view_state(view);
    Bisection *bisection = ((Inquiry *)data)->bisection;
    end_testing(chronicle);
    forget_bounds(chronicle);
    add_marks(chronicle->marks, bisection->steps);
    set_candidates(chronicle, bisection->candidates);
    chronicle->steps_done = bisection->steps->len;
    select_commit(view, bisection->commit ? bisection->commit : bisection->candidates[0]);
    SWAP(chronicle->summary, bisection->summary);
    if (bisection->result != BISECT_AT_LEAST_SINCE)
        SWAP(chronicle->culprit, bisection->commit);
    journal_add(workbench_journal(view_workbench(view)), ROLE_GOOD, chronicle->summary);
    if (workbench_view(view_workbench(view)) != view)
        workbench_say(view_workbench(view), ROLE_GOOD, "the bisect has ended; 8 shows its result");
}

void chronicle_bisect(View *view, bool fix)
{
    static const JobOps job = {
        .run = run_bisect, .done = take_bisection, .failed = report_failure, .free = free_inquiry};
    Chronicle *chronicle = view_state(view);
    Inquiry *inquiry = new_inquiry(view, NULL);
    forget_bisect(chronicle);
    chronicle->bisecting = true;
    chronicle->seeks_fix = inquiry->fix = fix;
    view_start_job(view, &job, inquiry, "bisecting");
}

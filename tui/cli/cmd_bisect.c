#include "core/actions/history.h"
#include "core/base/text.h"
#include "core/history/bisect.h"
#include "tui/cli/cli.h"
#include "tui/cli/commit_excerpt.h"
#include "tui/cli/output.h"
#include "tui/cli/revisions.h"

#define RANGE_ROWS 20

static char *good, *bad;
static gboolean fix, first_parent, fresh, exhaustive;

/* The commit that a bisect has found. */
typedef struct {
    Commit *commit;
    GPtrArray *hunks;
    GArray *suspects;
} FoundCommit;

static void found_commit_clear(FoundCommit *culprit)
{
    commit_free(culprit->commit);
    g_clear_pointer(&culprit->suspects, g_array_unref);
    g_clear_pointer(&culprit->hunks, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoundCommit, found_commit_clear)

static bool found_commit_load(FoundCommit *culprit, History *history, const Finding *finding,
                              const char *hash, Task *task, GError **error)
{
    culprit->commit = commit_load(history_repo(history), hash, error);
    if (!culprit->commit)
        return false;
    culprit->hunks = diff_commit(history_repo(history), hash, task, error);
    if (!culprit->hunks)
        return false;
    culprit->suspects = suspects_find(history, finding, culprit->commit, culprit->hunks);
    return true;
}

static void report_last_step(Task *task, const GPtrArray *steps)
{
    const CommitReplay *step = steps->len ? steps->pdata[steps->len - 1] : NULL;
    if (step)
        task_report(task, TASK_NOTE, "  %s%s: %s", verdict_name(step->verdict),
                    step->cached ? " (cached)" : "", step->reason);
}

static void report_progress(const BisectProgress *progress, void *task)
{
    report_last_step(task, progress->steps);
    g_autofree char *name = commit_name(progress->testing);
    if (progress->candidates)
        task_report(task, TASK_NOTE, "testing %s: %u candidate%s, about %u step%s left", name,
                    progress->n_candidates, text_plural(progress->n_candidates),
                    progress->steps_left, text_plural(progress->steps_left));
    else
        task_report(task, TASK_NOTE, "testing %s: looking for the ends", name);
}

static json_t *hunk_to_json(const Hunk *hunk)
{
    json_t *lines = json_array();
    for (guint i = 0; i < hunk->lines->len; i++) {
        const DiffLine *line = &g_array_index(hunk->lines, DiffLine, i);
        g_autofree char *text = g_strdup_printf("%c%s", line->origin, line->text);
        json_array_append_new(lines, output_json_text(text));
    }
    return json_pack("{s:o, s:o, s:o, s:o}", "file", output_json_text(hunk->file), "header",
                     output_json_text(hunk->header), "functions",
                     output_json_texts(hunk->functions), "lines", lines);
}

static json_t *culprit_to_json(const FoundCommit *culprit)
{
    const Commit *commit = culprit->commit;
    if (!commit)
        return json_null();
    json_t *hunks = json_array();
    for (guint i = 0; i < culprit->suspects->len; i++) {
        const Suspect *suspect = &g_array_index(culprit->suspects, Suspect, i);
        if (suspect->kind != SUSPECT_ELSEWHERE && suspects_begin_hunk(culprit->suspects, i))
            json_array_append_new(hunks, hunk_to_json(suspect->hunk));
    }
    g_autofree char *date = commit_format_date(commit);
    return json_pack("{s:o, s:o, s:s, s:o, s:o}", "author", output_json_text(commit->author),
                     "email", output_json_text(commit->email), "date", date, "message",
                     output_json_text(commit->message), "hunks", hunks);
}

static void print_json(const Bisection *bisection, const FoundCommit *culprit)
{
    json_t *candidates = json_array();
    for (char **hash = bisection->candidates; *hash; hash++) {
        if (!g_str_equal(*hash, COMMIT_UNCOMMITTED))
            json_array_append_new(candidates, json_string(*hash));
    }
    json_t *steps = json_array();
    for (guint i = 0; i < bisection->steps->len; i++)
        json_array_append_new(steps, revisions_replay_json(bisection->steps->pdata[i]));
    output_json(json_pack(
        "{s:s, s:o, s:o, s:b, s:b, s:o, s:o, s:o}", "result", bisect_result_name(bisection->result),
        "commit", revisions_commit_json(bisection->commit), "candidates", candidates, "uncommitted",
        g_strcmp0(bisection->candidates[0], COMMIT_UNCOMMITTED) == 0,
        fix ? "removes_function" : "adds_function", bisection->moves_function, "summary",
        output_json_text(bisection->summary), "culprit", culprit_to_json(culprit), "steps", steps));
}

static const char *verdict_at(const Bisection *bisection, const char *hash)
{
    for (guint i = 0; i < bisection->steps->len; i++) {
        const CommitReplay *step = bisection->steps->pdata[i];
        if (g_str_equal(step->commit, hash))
            return verdict_name(step->verdict);
    }
    return "not tried";
}

static bool print_range(const Bisection *bisection, Repo *repo, GError **error)
{
    g_autoptr(Table) table = table_new("COMMIT", "VERDICT", "SUBJECT", NULL);
    unsigned count = g_strv_length(bisection->candidates);
    for (char **hash = bisection->candidates; hash < bisection->candidates + MIN(count, RANGE_ROWS);
         hash++) {
        g_autoptr(Commit) commit = commit_load(repo, *hash, error);
        if (!commit)
            return false;
        table_cell(table, "%.*s", COMMIT_SHORT, *hash);
        table_cell(table, "%s", verdict_at(bisection, *hash));
        table_cell(table, "%s", commit->subject);
    }
    output_line("%s", "");
    table_print(table);
    if (count > RANGE_ROWS)
        output_line("... and %u older ones, back to %.*s; --json lists all", count - RANGE_ROWS,
                    COMMIT_SHORT, bisection->candidates[count - 1]);
    return true;
}

static bool print_text(const Bisection *bisection, const FoundCommit *culprit, Repo *repo,
                       GError **error)
{
    output_line("%s", bisection->summary);
    if (bisection->result == BISECT_RANGE)
        return print_range(bisection, repo, error);
    g_autoptr(Commit) commit = commit_load(repo, bisection->commit, error);
    if (commit && !g_str_equal(commit->hash, COMMIT_UNCOMMITTED))
        commit_excerpt_print_head(commit);
    if (commit && culprit->commit)
        commit_excerpt_print_changes(commit, culprit->hunks, culprit->suspects);
    return commit != NULL;
}

static bool print_result(const Invocation *call, const ActionContext *context,
                         const Bisection *bisection, GError **error)
{
    g_autoptr(Finding) finding = finding_load(context->store, call->argv[0], error);
    if (!finding)
        return false;
    g_autoptr(History) history = history_open(call->project, context->config, error);
    if (!history)
        return false;
    g_auto(FoundCommit) culprit = {0};
    bool found = bisection->result == BISECT_COMMIT || bisection->result == BISECT_UNCOMMITTED;
    if (found &&
        !found_commit_load(&culprit, history, finding, bisection->commit, call->task, error))
        return false;
    if (!call->json)
        return print_text(bisection, &culprit, history_repo(history), error);
    print_json(bisection, &culprit);
    return true;
}

static bool run_bisect(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    BisectPlan plan = {
        .good = good,
        .bad = bad,
        .fix = fix,
        .first_parent = first_parent,
        .fresh = fresh,
        .exhaustive = exhaustive,
        .observer = report_progress,
        .data = call->task,
    };
    g_autoptr(Bisection) bisection = action_bisect(context, call->argv[0], &plan, error);
    if (!bisection) {
        if (task_cancelled(call->task, NULL))
            task_report(call->task, TASK_NOTE, "the same command resumes this bisect");
        return false;
    }
    report_last_step(call->task, bisection->steps);
    return print_result(call, context, bisection, error);
}

static const GOptionEntry options[] = {
    {"good", 0, 0, G_OPTION_ARG_FILENAME, &good, "a revision without the crash", "REV"},
    {"bad", 0, 0, G_OPTION_ARG_FILENAME, &bad, "a revision with the crash", "REV"},
    {"fix", 0, 0, G_OPTION_ARG_NONE, &fix, "find the commit that fixed the crash", NULL},
    {"first-parent", 0, 0, G_OPTION_ARG_NONE, &first_parent,
     "take a merged branch as one commit, its merge", NULL},
    {"exhaustive", 0, 0, G_OPTION_ARG_NONE, &exhaustive,
     "try every commit of a long untestable stretch", NULL},
    {"fresh", 0, 0, G_OPTION_ARG_NONE, &fresh, "do not use cached verdicts", NULL},
    {0},
};

const Command command_bisect = {
    .name = "bisect",
    .usage = "ID [--good REV] [--bad REV] [--fix] [--first-parent]",
    .summary = "find the commit that introduced a finding, or fixed it",
    .details = "Revisions are built apart from your checkout, which is never touched. Ends that\n"
               "you do not give, or that cannot be tested, are looked for. The answer is a commit\n"
               "with its changes nearest to the crash, a range if untestable commits are in the\n"
               "way, or \"at least since\". An interrupted bisect resumes.",
    .options = options,
    .min_args = 1,
    .max_args = 1,
    .json = true,
    .run = run_bisect,
};

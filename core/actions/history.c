#include "core/actions/history.h"

#include "core/actions/findings.h"
#include "core/history/commit.h"
#include "core/store/culprits.h"

static GPtrArray *load_findings(const ActionContext *context, const char *const *ids,
                                GError **error)
{
    if (!action_refresh(context, error))
        return NULL;
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    for (const char *const *id = ids; *id; id++) {
        Finding *finding = finding_load(context->store, *id, error);
        if (!finding)
            return NULL;
        g_ptr_array_add(findings, finding);
    }
    return g_steal_pointer(&findings);
}

/* All findings share the commit's one build, or its failure. */
static HistoryCaching caching_for(guint finding, bool fresh)
{
    if (fresh)
        return HISTORY_IGNORE_CACHE;
    return finding == 0 ? HISTORY_RETRY_UNTESTABLE : HISTORY_TRUST_CACHE;
}

GPtrArray *action_replay_at(const ActionContext *context, const char *const *ids,
                            const char *const *commits, bool fresh, GError **error)
{
    g_autoptr(GPtrArray) findings = load_findings(context, ids, error);
    if (!findings)
        return NULL;
    g_autoptr(History) history = history_open(context->project, context->config, error);
    if (!history)
        return NULL;
    g_autoptr(GPtrArray) replays =
        g_ptr_array_new_with_free_func((GDestroyNotify)commit_replay_free);
    unsigned n_commits = g_strv_length((char **)commits);
    for (unsigned c = 0; c < n_commits; c++) {
        if (n_commits > 1)
            task_report(context->task, TASK_NOTE, "testing %.*s: %u of %u", COMMIT_SHORT,
                        commits[c], c + 1, n_commits);
        for (guint f = 0; f < findings->len; f++) {
            CommitReplay *replay = history_replay(history, findings->pdata[f], commits[c],
                                                  caching_for(f, fresh), context->task, error);
            if (!replay)
                return NULL;
            g_ptr_array_add(replays, replay);
        }
    }
    return g_steal_pointer(&replays);
}

/* For `vivo show` and exported reports. Uncommitted changes will not be the same tomorrow. */
static bool keep_culprit(Store *store, Repo *repo, const char *id, const Bisection *bisection,
                         bool fix, GError **error)
{
    if (g_str_equal(bisection->candidates[0], COMMIT_UNCOMMITTED))
        return true;
    g_autoptr(Commit) commit = commit_load(repo, bisection->candidates[0], error);
    if (!commit)
        return false;
    g_autofree char *date = commit_format_date(commit);
    Culprit culprit = {
        .fix = fix,
        .result = (char *)bisect_result_name(bisection->result),
        .candidates = g_strv_length(bisection->candidates),
        .commit = commit->hash,
        .subject = commit->subject,
        .author = commit->author,
        .date = date,
    };
    return culprits_save(store, id, &culprit, error);
}

Bisection *action_bisect(const ActionContext *context, const char *id, const BisectPlan *plan,
                         GError **error)
{
    g_autoptr(Finding) finding = action_load_finding(context, id, error);
    if (!finding)
        return NULL;
    g_autoptr(History) history = history_open(context->project, context->config, error);
    if (!history)
        return NULL;
    g_autoptr(Bisection) bisection = bisect_run(history, finding, plan, context->task, error);
    if (!bisection || !keep_culprit(context->store, history_repo(history), finding->id, bisection,
                                    plan->fix, error))
        return NULL;
    return g_steal_pointer(&bisection);
}

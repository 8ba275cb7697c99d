#include "core/actions/findings.h"

#include "core/base/error.h"
#include "core/base/load.h"
#include "core/base/timed_task.h"
#include "core/findings/export/finding_text.h"
#include "core/findings/proof/proof.h"
#include "core/findings/record/regroup.h"
#include "core/findings/replay/debug.h"

#define AT_ONCE_US ((int64_t)2 * G_USEC_PER_SEC)

struct DebugSession {
    Finding *finding;
    Target *target;
    Config *config;
};

Finding *action_load_finding(const ActionContext *context, const char *id, GError **error)
{
    if (!action_refresh(context, error))
        return NULL;
    return finding_load(context->store, id, error);
}

/* A new build may change the finding, so it is read after that. It is read before too, so that a
 * wrong id costs no build. */
static Finding *load_in_build(const ActionContext *context, const char *id, Target **target,
                              GError **error)
{
    g_autoptr(Finding) before = finding_load(context->store, id, error);
    if (!before)
        return NULL;
    *target = action_build(context, error);
    if (!*target)
        return NULL;
    return finding_load(context->store, before->id, error);
}

Finding *action_join(const ActionContext *context, const char *id, const char *const *others,
                     GError **error)
{
    g_autoptr(Finding) finding = action_load_finding(context, id, error);
    if (!finding || !store_begin(context->store, error))
        return NULL;
    bool ok = true;
    for (const char *const *other = others; ok && *other; other++)
        ok = finding_join(context->store, finding->id, *other, REGROUP_SETTLED, error);
    if (!store_end(context->store, ok, error))
        return NULL;
    return finding_load(context->store, finding->id, error);
}

GPtrArray *action_split(const ActionContext *context, const char *id, const char *const *numbers,
                        GError **error)
{
    if (!action_refresh(context, error) || !store_begin(context->store, error))
        return NULL;
    g_autoptr(GPtrArray) parts = finding_split_as_asked(context->store, id, numbers, error);
    return store_end(context->store, parts != NULL, error) ? g_steal_pointer(&parts) : NULL;
}

Finding *action_minimize(const ActionContext *context, const char *id, MinimizeResult *result,
                         GError **error)
{
    g_autoptr(Target) target = NULL;
    g_autoptr(Finding) finding = load_in_build(context, id, &target, error);
    if (!finding || !minimize_finding(context->store, finding, target, context->config, result,
                                      context->task, error))
        return NULL;
    /* The proof follows the smaller input. */
    g_autoptr(Prover) prover = prover_new(context->store, target, context->config, context->task);
    if (finding->proven && !prover_prove(prover, finding->id, error))
        return NULL;
    return finding_load(context->store, finding->id, error);
}

bool action_export(const ActionContext *context, const char *id, const char *folder,
                   ExportResult *result, GError **error)
{
    g_autoptr(Target) target = NULL;
    g_autoptr(Finding) finding = load_in_build(context, id, &target, error);
    if (!finding)
        return false;
    return export_finding(context->store, finding, context->project, target, context->config,
                          folder, result, context->task, error);
}

Replay *action_replay(const ActionContext *context, const char *id, GError **error)
{
    g_autoptr(Finding) known = finding_load(context->store, id, error);
    if (!known)
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Target) target = NULL;
    g_autoptr(Finding) finding = load_in_build(context, known->id, &target, &failure);
    if (finding)
        return replay_finding(finding, target, context->config, context->task, error);
    if (task_cancelled(context->task, error))
        return NULL;
    Replay *replay = g_new0(Replay, 1);
    replay->verdict = VERDICT_UNTESTABLE;
    replay->reason = g_strdup(failure->message);
    return replay;
}

Explanation *explanation_new(const ActionContext *context, const char *id, Target *target,
                             bool thorough, GError **error)
{
    g_autoptr(Explanation) explanation = g_new0(Explanation, 1);
    explanation->finding = finding_load(context->store, id, error);
    if (!explanation->finding)
        return NULL;
    explanation->analysis =
        analysis_new(context->store, explanation->finding, thorough ? target : NULL,
                     context->config, context->task, error);
    if (!explanation->analysis)
        return NULL;
    explanation->sections =
        finding_text_sections(explanation->finding, explanation->analysis, target);
    return g_steal_pointer(&explanation);
}

void explanation_free(Explanation *explanation)
{
    if (!explanation)
        return;
    g_clear_pointer(&explanation->sections, g_ptr_array_unref);
    g_clear_pointer(&explanation->analysis, analysis_free);
    finding_free(explanation->finding);
    g_free(explanation);
}

/* `target` may be NULL. */
static Explanation *explain_stored(const ActionContext *context, const char *id, Target *target,
                                   const char *obstacle, GError **error)
{
    Explanation *explanation = explanation_new(context, id, target, false, error);
    if (!explanation)
        return NULL;
    explanation->analysis->limitation =
        g_strdup_printf("%s; `vivo show %s --wait` does it", obstacle, explanation->finding->id);
    g_ptr_array_unref(explanation->sections);
    explanation->sections =
        finding_text_sections(explanation->finding, explanation->analysis, target);
    return explanation;
}

static Explanation *explain_at_once(const ActionContext *context, const char *id, GError **error)
{
    g_autoptr(Target) target = target_open_built(context->project, context->config, NULL);
    double seconds = (double)time_limit_under_load(AT_ONCE_US) / G_USEC_PER_SEC;
    g_autoptr(TimedTask) timed = timed_task_new(context->task, seconds);
    ActionContext hurried = *context;
    hurried.task = timed_task_get(timed);
    g_autoptr(GError) failure = NULL;
    if (action_refresh_in(&hurried, target, &failure)) {
        if (!target)
            return explain_stored(context, id, NULL, "that needs a build", error);
        Explanation *explanation = explanation_new(&hurried, id, target, true, &failure);
        if (explanation)
            return explanation;
    }
    if (g_error_matches(failure, VIVO_ERROR, VIVO_ERROR_CANCELLED) &&
        !task_cancelled(context->task, NULL))
        return explain_stored(context, id, target, "that takes a while", error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

Explanation *action_explain(const ActionContext *context, const char *id, ExplainExtent extent,
                            GError **error)
{
    if (extent == EXPLAIN_AT_ONCE)
        return explain_at_once(context, id, error);
    g_autoptr(Finding) finding = action_load_finding(context, id, error);
    if (!finding)
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Target) target = extent == EXPLAIN_ALL ? action_build(context, &failure) : NULL;
    if (task_cancelled(context->task, error))
        return NULL;
    if (failure)
        task_report(context->task, TASK_WARNING, "showing only what is stored: %s",
                    failure->message);
    return explanation_new(context, finding->id, target, true, error);
}

DebugSession *action_debug(const ActionContext *context, const char *id, GError **error)
{
    g_autoptr(DebugSession) session = g_new0(DebugSession, 1);
    session->config = config_ref(context->config);
    session->finding = load_in_build(context, id, &session->target, error);
    if (!session->finding)
        return NULL;
    return g_steal_pointer(&session);
}

bool debug_session_run(const DebugSession *session, const char *const *gdb_arguments, Task *task,
                       GError **error)
{
    return debug_finding(session->finding, session->target, session->config, gdb_arguments, task,
                         error);
}

void debug_session_free(DebugSession *session)
{
    if (!session)
        return;
    finding_free(session->finding);
    g_clear_pointer(&session->target, target_unref);
    config_unref(session->config);
    g_free(session);
}

#include "core/actions/verdicts.h"

#include "core/actions/findings.h"
#include "core/findings/record/verdict_file.h"

/* The report of an earlier vivo says too little for the file, until a new build replays it. */
static bool renew_report(const ActionContext *context, const char *id, GError **error)
{
    g_autoptr(Report) report = finding_best_report(context->store, id, error);
    if (!report || report->cause || !report_place(report))
        return report != NULL;
    g_autoptr(Target) target = action_build(context, error);
    return target != NULL;
}

Finding *action_mark(const ActionContext *context, const char *id, const char *verdict,
                     const char *note, GError **error)
{
    g_autoptr(Finding) finding = action_load_finding(context, id, error);
    if (!finding)
        return NULL;
    if (verdict_file_exists(context->project) && !renew_report(context, finding->id, error))
        return NULL;
    if (!verdict_file_mark(context->store, context->project, finding->id, verdict, note,
                           context->task, error))
        return NULL;
    return finding_load(context->store, finding->id, error);
}

bool action_save_verdicts(const ActionContext *context, GError **error)
{
    if (!action_refresh(context, error))
        return false;
    g_autoptr(GPtrArray) findings = findings_list(context->store, NULL, error);
    for (guint i = 0; findings && i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->marked && !renew_report(context, finding->id, error))
            return false;
    }
    return findings &&
           verdict_file_save_all(context->store, context->project, context->task, error);
}

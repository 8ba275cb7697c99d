#include "views/flows/preview.h"

#include "core/base/text.h"
#include "core/findings/analysis/analysis.h"

struct Preview {
    Workbench *workbench;
    ConstraintEffect *effect;
};

typedef struct {
    char *point, *fuzz;
    GStrv require;
    ConstraintEffect *effect;
} PreviewJob;

Preview *preview_new(Workbench *workbench)
{
    Preview *preview = g_new0(Preview, 1);
    preview->workbench = workbench;
    return preview;
}

void preview_free(Preview *preview)
{
    jobs_drop(workbench_jobs(preview->workbench), NULL, preview);
    g_clear_pointer(&preview->effect, effect_free);
    g_free(preview);
}

static void free_job(void *data)
{
    PreviewJob *job = data;
    g_free(job->point);
    g_free(job->fuzz);
    g_strfreev(job->require);
    g_clear_pointer(&job->effect, effect_free);
    g_free(job);
}

static bool answer(const JobContext *context, void *data, GError **error)
{
    PreviewJob *job = data;
    job->effect = effect_preview(context->store, target_program(context->target), job->point,
                                 job->fuzz, (const char *const *)job->require, error);
    return job->effect != NULL;
}

static void take_answer(void *preview, void *job)
{
    SWAP(((Preview *)preview)->effect, ((PreviewJob *)job)->effect);
}

void preview_request(Preview *preview, const char *point, const char *fuzz,
                     const char *const *require)
{
    static const JobOps ops = {
        .reader = true, .run = answer, .done = take_answer, .free = free_job};
    PreviewJob *job = g_new0(PreviewJob, 1);
    *job = (PreviewJob){g_strdup(point), g_strdup(fuzz), g_strdupv((char **)require), NULL};
    jobs_start(workbench_jobs(preview->workbench), &ops, preview, job, NULL);
}

static void list_findings(Page *page, const Session *session, const char *verb,
                          const GPtrArray *ids)
{
    for (unsigned i = 0; i < ids->len; i++) {
        const Finding *finding = session_finding(session, ids->pdata[i]);
        g_autofree char *title = finding ? finding_title(finding) : g_strdup("");
        Line *line = page_add(page, ROLE_WARNING, "  %s %s ", verb, (const char *)ids->pdata[i]);
        line_add_text(line, ROLE_TEXT, title);
    }
}

void preview_describe(const Preview *preview, Page *page)
{
    const ConstraintEffect *effect = preview->effect;
    const Session *session = workbench_session(preview->workbench);
    if (!effect || (!effect->seeds && !effect->excluded->len && !effect->reopened->len))
        return;
    Line *line = page_add(page, ROLE_TEXT, "This would exclude %u finding%s", effect->excluded->len,
                          text_plural(effect->excluded->len));
    if (effect->reopened->len)
        line_add(line, ROLE_TEXT, ", reopen %u", effect->reopened->len);
    line_add(line, ROLE_TEXT, " and change %u of %u seed%s.", effect->seeds_changed, effect->seeds,
             text_plural(effect->seeds));
    list_findings(page, session, "excludes", effect->excluded);
    list_findings(page, session, "reopens", effect->reopened);
}

#include "views/flows/bypass.h"

#include "core/actions/bypass.h"
#include "views/frame/workbench.h"

typedef struct {
    Workbench *workbench;
    char *place;
    bool removes;
    char *outcome;
} BypassJob;

static void free_job(void *data)
{
    BypassJob *job = data;
    g_free(job->place);
    g_free(job->outcome);
    g_free(job);
}

static bool run_job(const JobContext *context, void *data, GError **error)
{
    BypassJob *job = data;
    ActionContext action = job_action_context(context);
    if (job->removes)
        job->outcome = action_unbypass(&action, context->reach, job->place, error);
    else
        job->outcome = action_bypass(&action, context->reach, job->place, error);
    return job->outcome != NULL;
}

static void report(void *owner G_GNUC_UNUSED, void *data)
{
    const BypassJob *job = data;
    g_autofree char *text = g_strdup_printf("%s; u undoes it", job->outcome);
    workbench_announce(job->workbench, ROLE_GOOD, text);
    session_refresh(workbench_session(job->workbench));
}

/* A block may hold a checksum on another line than its last. */
static unsigned choose_line(const Session *session, const Selection *selection)
{
    const GArray *bypasses = overlay_bypasses(session->overall);
    for (unsigned i = 0; selection->block && i < bypasses->len; i++) {
        const Check *check =
            program_check(session->program, g_array_index(bypasses, Bypass, i).check);
        if (check->block == selection->block->index)
            return check->line;
    }
    return selection->line;
}

void bypass_toggle(View *view)
{
    static const JobOps ops = {.reader = true, .run = run_job, .done = report, .free = free_job};
    Workbench *workbench = view_workbench(view);
    const Session *session = view_session(view);
    Selection selection = workbench_selection(workbench);
    if (!selection.function || !selection.line) {
        workbench_say(workbench, ROLE_WARNING, "select a branch first; b goes to the next blocker");
        return;
    }
    const char *file = selection.function->file;
    unsigned line = choose_line(session, &selection);
    g_autoptr(GArray) lines = overlay_lines(session->overall, file);
    BypassJob *job = g_new(BypassJob, 1);
    *job = (BypassJob){
        .workbench = workbench,
        .place = g_strdup_printf("%s:%u", file, line),
        .removes = line < lines->len &&
                   g_array_index(lines, LineView, line).check >= CHECK_MARK_BYPASSED_CHECKSUM,
    };
    jobs_start(workbench_jobs(workbench), &ops, job, job, NULL);
}

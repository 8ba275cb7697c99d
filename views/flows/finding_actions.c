#include "views/flows/finding_actions.h"

#include "core/actions/findings.h"
#include "core/actions/verdicts.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/findings/record/paths.h"
#include "views/dialogs/menu.h"
#include "views/dialogs/prompt.h"
#include "views/screens/screens.h"

#define MOST_PATHS 9

/* One job on one finding. */
typedef struct {
    Workbench *workbench;
    char *id;
    char *argument; /* a verdict, a folder, another id or the number of a path */
    char *note;
    char *path; /* of the folder */
    Finding *finding;
    Replay *replay;
    DebugSession *debug;
    char *outcome; /* for the user */
} FindingJob;

static void free_job(void *data)
{
    FindingJob *job = data;
    g_clear_pointer(&job->finding, finding_free);
    g_clear_pointer(&job->replay, replay_free);
    debug_session_free(job->debug);
    g_free(job->id);
    g_free(job->path);
    g_free(job->argument);
    g_free(job->note);
    g_free(job->outcome);
    g_free(job);
}

static FindingJob *new_finding_job(Workbench *workbench, const char *id, const char *argument)
{
    FindingJob *job = g_new0(FindingJob, 1);
    *job = (FindingJob){.workbench = workbench, .id = g_strdup(id), .argument = g_strdup(argument)};
    return job;
}

/* NULL, with a message, if no finding is selected. */
static FindingJob *job_for_selected(Workbench *workbench, const char *argument)
{
    const Finding *finding = findings_selected(workbench);
    if (finding)
        return new_finding_job(workbench, finding->id, argument);
    workbench_say(workbench, ROLE_WARNING, "no finding is selected");
    return NULL;
}

/* The FindingJob is its own owner, so that one never drops another. */
static void start_finding_job(FindingJob *job, const JobOps *ops, const char *verb)
{
    if (!job)
        return;
    g_autofree char *label = g_strdup_printf("%s %s", verb, job->id);
    jobs_start(workbench_jobs(job->workbench), ops, job, job, label);
}

static void report_outcome(void *owner G_GNUC_UNUSED, void *data)
{
    FindingJob *job = data;
    workbench_announce(job->workbench, ROLE_GOOD, job->outcome);
    findings_reread(job->workbench);
}

static bool run_mark(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    ActionContext action = job_action_context(context);
    job->finding = action_mark(&action, job->id, job->argument, job->note, error);
    if (g_str_equal(job->argument, "auto"))
        job->outcome = g_strdup_printf("%s is no longer marked", job->id);
    else
        job->outcome = g_strdup_printf("%s is marked %s", job->id, job->argument);
    return job->finding != NULL;
}

static const JobOps mark_job = {.run = run_mark, .done = report_outcome, .free = free_job};

static void mark_with_note(void *data, const char *note)
{
    const FindingJob *asked = data;
    FindingJob *job = new_finding_job(asked->workbench, asked->id, asked->argument);
    job->note = *note ? g_strdup(note) : NULL;
    start_finding_job(job, &mark_job, "marking");
}

static void ask_for_note(Workbench *workbench, const char *verdict)
{
    static const PromptOps prompt = {
        .label = "note (optional): ", .accepted = mark_with_note, .free = free_job};
    FindingJob *job = job_for_selected(workbench, verdict);
    findings_hold_selected(workbench);
    if (job)
        prompt_show(workbench, &prompt, "", job);
}

void finding_action_mark(View *view)
{
    static const char *const choices[][3] = {
        {"f", "false-positive", "no real caller does this"},
        {"o", "open", "a real bug, whatever the constraints say"},
        {"l", "flaky", "it does not always crash"},
        {"x", "fixed", "mended in the source"},
        {"a", "auto", "withdraw the mark"},
    };
    if (!findings_selected(view_workbench(view)))
        return;
    Menu *menu = menu_new(view_workbench(view), "Mark this finding", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        Line *label = menu_add(menu, *choices[i][0], ask_for_note, choices[i][1]);
        line_add_text(line_add(label, ROLE_TEXT, "%-16s", choices[i][1]), ROLE_FAINT,
                      choices[i][2]);
    }
    menu_show(menu);
}

void finding_action_toggle_false_positive(View *view)
{
    const Finding *finding = findings_selected(view_workbench(view));
    const char *verdict = "false-positive";
    if (finding && finding_is_dismissed(finding))
        verdict = "open";
    else if (finding && finding->state == FINDING_FALSE_POSITIVE)
        verdict = "auto";
    findings_hold_selected(view_workbench(view));
    start_finding_job(job_for_selected(view_workbench(view), verdict), &mark_job, "marking");
}

static bool run_join(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    ActionContext action = job_action_context(context);
    job->finding = action_join(&action, job->argument, (const char *[]){job->id, NULL}, error);
    if (job->finding)
        job->outcome = g_strdup_printf("%s is now part of %s", job->id, job->finding->id);
    return job->finding != NULL;
}

static void join_to(void *data, const char *other)
{
    static const JobOps ops = {.run = run_join, .done = report_outcome, .free = free_job};
    const FindingJob *asked = data;
    if (*other)
        start_finding_job(new_finding_job(asked->workbench, asked->id, other), &ops, "joining");
}

static GStrv complete_other_id(void *data, const char *text, size_t cursor, size_t *start)
{
    const FindingJob *asked = data;
    const GPtrArray *findings = workbench_session(asked->workbench)->findings;
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < findings->len; i++) {
        const char *id = ((const Finding *)findings->pdata[i])->id;
        if (strncmp(id, text, cursor) == 0 && !g_str_equal(id, asked->id))
            g_strv_builder_add(ids, id);
    }
    *start = 0;
    return g_strv_builder_end(ids);
}

void finding_action_join(View *view)
{
    static const PromptOps prompt = {.label = "join it to the finding: ",
                                     .accepted = join_to,
                                     .complete = complete_other_id,
                                     .free = free_job};
    FindingJob *job = job_for_selected(view_workbench(view), NULL);
    if (job)
        prompt_show(view_workbench(view), &prompt, "", job);
}

static bool run_split(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    ActionContext action = job_action_context(context);
    g_autoptr(GPtrArray) parts =
        action_split(&action, job->id, (const char *[]){job->argument, NULL}, error);
    if (parts)
        job->outcome = g_strdup_printf("%s is split into %u findings", job->id, parts->len);
    return parts != NULL;
}

static void split_off(Workbench *workbench, const char *number)
{
    static const JobOps ops = {.run = run_split, .done = report_outcome, .free = free_job};
    start_finding_job(job_for_selected(workbench, number), &ops, "splitting");
}

void finding_action_split(View *view)
{
    Workbench *workbench = view_workbench(view);
    const FindingDetails *details = findings_selected_details(workbench);
    g_autoptr(GPtrArray) paths = details ? finding_paths(details->finding) : NULL;
    if (!paths || paths->len == 1) {
        workbench_say(workbench, ROLE_WARNING, "only a finding with several paths can be split");
        return;
    }
    Menu *menu = menu_new(workbench, "Make a new finding of", NULL);
    for (guint i = 0; i < MIN(paths->len, MOST_PATHS); i++) {
        const char number[] = {(char)('1' + i), '\0'};
        g_autofree char *path = path_describe(((const FindingInput *)paths->pdata[i])->report);
        line_add_text(menu_add(menu, *number, split_off, number), ROLE_TEXT, path);
    }
    line_add_text(menu_add(menu, 'a', split_off, NULL), ROLE_TEXT,
                  "each finding that was joined, or else each path");
    menu_show(menu);
}

static bool run_minimize(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    MinimizeResult result;
    ActionContext action = job_action_context(context);
    job->finding = action_minimize(&action, job->id, &result, error);
    if (!job->finding)
        return false;
    job->outcome = g_strdup_printf("minimised %s: %zu to %zu byte%s, %u to %u changed scalar%s",
                                   job->id, result.bytes_before, result.bytes_after,
                                   text_plural(result.bytes_after), result.changed_before,
                                   result.changed_after, text_plural(result.changed_after));
    return true;
}

void finding_action_minimize(View *view)
{
    static const JobOps job = {.run = run_minimize, .done = report_outcome, .free = free_job};
    start_finding_job(job_for_selected(view_workbench(view), NULL), &job, "minimising");
}

static bool run_export(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    ExportResult result;
    ActionContext action = job_action_context(context);
    if (!action_export(&action, job->id, job->path, &result, error))
        return false;
    g_autofree char *files = export_list_files(&result);
    job->outcome = g_strdup_printf("wrote %s to %s", files, job->argument);
    return true;
}

static void export_to(void *data, const char *folder)
{
    static const JobOps ops = {.run = run_export, .done = report_outcome, .free = free_job};
    const FindingJob *asked = data;
    if (!*folder)
        return;
    FindingJob *job = new_finding_job(asked->workbench, asked->id, folder);
    job->path = session_resolve_path(workbench_session(asked->workbench), folder);
    start_finding_job(job, &ops, "exporting");
}

void finding_action_export(View *view)
{
    static const PromptOps prompt = {
        .label = "export to: ", .accepted = export_to, .free = free_job};
    const Session *session = view_session(view);
    FindingJob *job = job_for_selected(view_workbench(view), NULL);
    if (!job)
        return;
    g_autofree char *path = g_build_filename(project_root(session->project), PROJECT_STATE_NAME,
                                             "export", job->id, NULL);
    const char *relative = files_relative(session->folder, path);
    prompt_show(view_workbench(view), &prompt, relative ? relative : path, job);
}

static bool run_replay(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    ActionContext action = job_action_context(context);
    job->replay = action_replay(&action, job->id, error);
    if (job->replay && job->replay->verdict == VERDICT_UNTESTABLE)
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s: %s", job->id,
                         verdict_name(job->replay->verdict), job->replay->reason);
    return job->replay != NULL;
}

static void report_verdict(void *owner G_GNUC_UNUSED, void *data)
{
    const FindingJob *job = data;
    g_autofree char *text = g_strdup_printf(
        "%s: %s: %s", job->id, verdict_name(job->replay->verdict), job->replay->reason);
    workbench_announce(job->workbench,
                       job->replay->verdict == VERDICT_CLEAN ? ROLE_GOOD : ROLE_WARNING, text);
}

void finding_action_replay(View *view)
{
    static const JobOps job = {.run = run_replay, .done = report_verdict, .free = free_job};
    start_finding_job(job_for_selected(view_workbench(view), NULL), &job, "replaying");
}

/* In the build that is on show, since blocks mean nothing in another. */
static bool run_trace(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    job->finding = finding_load(context->store, job->id, error);
    if (job->finding)
        job->replay =
            replay_finding(job->finding, context->target, context->config, context->task, error);
    if (job->replay && !job->replay->blocks)
        return error_set(error, VIVO_ERROR_USAGE, "%s has no path in this build: %s", job->id,
                         job->replay->reason);
    return job->replay != NULL;
}

static void take_path(void *cfg G_GNUC_UNUSED, void *data)
{
    const FindingJob *job = data;
    session_set_coverage_filter(
        workbench_session(job->workbench),
        (CoverageFilter){job->finding->point, 0, job->id, job->replay->blocks});
}

void finding_action_trace(Workbench *workbench)
{
    static const JobOps ops = {.run = run_trace, .done = take_path, .free = free_job};
    FindingJob *job =
        workbench_session(workbench)->program ? job_for_selected(workbench, NULL) : NULL;
    if (job)
        view_start_job(workbench_find_view(workbench, &cfg_view), &ops, job, "tracing the finding");
}

void finding_action_show_path(View *view)
{
    Workbench *workbench = view_workbench(view);
    finding_action_trace(workbench);
    if (findings_selected(workbench))
        workbench_open(workbench, &cfg_view, NULL);
}

static bool run_debug(const JobContext *context, void *data, GError **error)
{
    FindingJob *job = data;
    ActionContext action = job_action_context(context);
    job->debug = action_debug(&action, job->id, error);
    return job->debug != NULL;
}

static void open_debugger(void *owner G_GNUC_UNUSED, void *data)
{
    const FindingJob *job = data;
    const Console *console = workbench_console(job->workbench);
    g_autoptr(GError) error = NULL;
    console->release(console->data);
    debug_session_run(job->debug, NULL, NULL, &error);
    console->reclaim(console->data);
    if (error)
        workbench_fail(job->workbench, error);
}

void finding_action_debug(View *view)
{
    static const JobOps job = {.run = run_debug, .done = open_debugger, .free = free_job};
    start_finding_job(job_for_selected(view_workbench(view), NULL), &job, "debugging");
}

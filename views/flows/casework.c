#include "views/flows/casework.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/campaign/standing.h"
#include "core/findings/debug.h"
#include "core/findings/export.h"
#include "core/findings/minimize.h"
#include "core/findings/replay.h"
#include "views/dialogs/menu.h"
#include "views/dialogs/prompt.h"
#include "views/screens/screens.h"

/* One job on one finding. */
typedef struct {
    Workbench *workbench;
    char *id;
    char *argument; /* a verdict or a folder */
    char *note;
    Finding *finding;
    Replay *replay;
    char *outcome; /* for the user */
} Errand;

static void free_errand(void *data)
{
    Errand *errand = data;
    g_clear_pointer(&errand->finding, finding_free);
    g_clear_pointer(&errand->replay, replay_free);
    g_free(errand->id);
    g_free(errand->argument);
    g_free(errand->note);
    g_free(errand->outcome);
    g_free(errand);
}

static Errand *new_errand(Workbench *workbench, const char *id, const char *argument)
{
    Errand *errand = g_new0(Errand, 1);
    *errand = (Errand){.workbench = workbench, .id = g_strdup(id), .argument = g_strdup(argument)};
    return errand;
}

/* NULL, with a message, if no finding is selected. */
static Errand *errand_for_selected(Workbench *workbench, const char *argument)
{
    const Finding *finding = findings_selected(workbench);
    if (finding)
        return new_errand(workbench, finding->id, argument);
    workbench_say(workbench, ROLE_WARNING, "no finding is selected");
    return NULL;
}

/* The errand is the job's owner, so that one never drops another. */
static void start_errand(Errand *errand, const JobOps *ops, const char *verb)
{
    if (!errand)
        return;
    g_autofree char *label = g_strdup_printf("%s %s", verb, errand->id);
    jobs_start(workbench_jobs(errand->workbench), ops, errand, errand, label);
}

static void report_outcome(void *owner G_GNUC_UNUSED, void *data)
{
    Errand *errand = data;
    workbench_announce(errand->workbench, ROLE_GOOD, errand->outcome);
    findings_reread(errand->workbench);
}

static bool run_mark(const Work *work, void *data, GError **error)
{
    Errand *errand = data;
    errand->outcome = g_str_equal(errand->argument, "auto")
                          ? g_strdup_printf("%s is no longer marked", errand->id)
                          : g_strdup_printf("%s is marked %s", errand->id, errand->argument);
    return finding_mark(work->store, errand->id, errand->argument, errand->note, error);
}

static const JobOps mark_job = {.run = run_mark, .done = report_outcome, .free = free_errand};

static void mark_with_note(void *data, const char *note)
{
    const Errand *asked = data;
    Errand *errand = new_errand(asked->workbench, asked->id, asked->argument);
    errand->note = *note ? g_strdup(note) : NULL;
    start_errand(errand, &mark_job, "marking");
}

static void ask_for_note(Workbench *workbench, const char *verdict)
{
    static const PromptOps prompt = {
        .label = "note (optional): ", .accepted = mark_with_note, .free = free_errand};
    Errand *errand = errand_for_selected(workbench, verdict);
    if (errand)
        prompt_show(workbench, &prompt, "", errand);
}

void casework_mark(View *view)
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

void casework_toggle_false_positive(View *view)
{
    const Finding *finding = findings_selected(view_workbench(view));
    bool marked = finding && finding->state == FINDING_FALSE_POSITIVE;
    start_errand(errand_for_selected(view_workbench(view), marked ? "auto" : "false-positive"),
                 &mark_job, "marking");
}

/* The working tree as it is now, as the commands have it. A new build may change the finding. */
static Target *open_case(const Work *work, Errand *errand, GError **error)
{
    g_autoptr(Target) target = target_open(work->project, work->config, work->task, error);
    if (target &&
        standing_update(work->store, work->project, work->config, target, work->task, error))
        errand->finding = finding_load(work->store, errand->id, error);
    return errand->finding ? g_steal_pointer(&target) : NULL;
}

static bool run_minimize(const Work *work, void *data, GError **error)
{
    Errand *errand = data;
    Minimized result;
    g_autoptr(Target) target = open_case(work, errand, error);
    if (!target || !minimize_finding(work->store, errand->finding, target, work->config, &result,
                                     work->task, error))
        return false;
    errand->outcome = g_strdup_printf("minimised %s: %zu to %zu byte%s, %u to %u changed scalar%s",
                                      errand->id, result.bytes_before, result.bytes_after,
                                      text_plural(result.bytes_after), result.changed_before,
                                      result.changed_after, text_plural(result.changed_after));
    return true;
}

void casework_minimize(View *view)
{
    static const JobOps job = {.run = run_minimize, .done = report_outcome, .free = free_errand};
    start_errand(errand_for_selected(view_workbench(view), NULL), &job, "minimising");
}

static bool run_export(const Work *work, void *data, GError **error)
{
    Errand *errand = data;
    ExportForm form;
    g_autofree char *folder =
        g_canonicalize_filename(errand->argument, project_root(work->project));
    g_autoptr(Target) target = open_case(work, errand, error);
    if (!target || !export_finding(work->store, errand->finding, work->project, target,
                                   work->config, folder, &form, work->task, error))
        return false;
    errand->outcome = g_strdup_printf("wrote report.md, %s and run.sh to %s",
                                      export_reproducer_name(form), errand->argument);
    return true;
}

static void export_to(void *data, const char *folder)
{
    static const JobOps job = {.run = run_export, .done = report_outcome, .free = free_errand};
    const Errand *asked = data;
    if (*folder)
        start_errand(new_errand(asked->workbench, asked->id, folder), &job, "exporting");
}

void casework_export(View *view)
{
    static const PromptOps prompt = {
        .label = "export to: ", .accepted = export_to, .free = free_errand};
    Errand *errand = errand_for_selected(view_workbench(view), NULL);
    g_autofree char *folder =
        errand ? g_strdup_printf(PROJECT_STATE_NAME "/export/%s", errand->id) : NULL;
    if (errand)
        prompt_show(view_workbench(view), &prompt, folder, errand);
}

static bool run_replay(const Work *work, void *data, GError **error)
{
    Errand *errand = data;
    g_autoptr(Target) target = open_case(work, errand, error);
    if (target)
        errand->replay = replay_finding(errand->finding, target, work->config, work->task, error);
    return errand->replay != NULL;
}

static void report_verdict(void *owner G_GNUC_UNUSED, void *data)
{
    const Errand *errand = data;
    g_autofree char *text = g_strdup_printf(
        "%s: %s: %s", errand->id, verdict_name(errand->replay->verdict), errand->replay->reason);
    workbench_announce(errand->workbench,
                       errand->replay->verdict == VERDICT_CLEAN ? ROLE_GOOD : ROLE_WARNING, text);
}

void casework_replay(View *view)
{
    static const JobOps job = {.run = run_replay, .done = report_verdict, .free = free_errand};
    start_errand(errand_for_selected(view_workbench(view), NULL), &job, "replaying");
}

/* In the build that is on show, since blocks mean nothing in another. */
static bool run_trace(const Work *work, void *data, GError **error)
{
    Errand *errand = data;
    errand->finding = finding_load(work->store, errand->id, error);
    if (errand->finding)
        errand->replay =
            replay_finding(errand->finding, work->target, work->config, work->task, error);
    if (errand->replay && !errand->replay->blocks)
        return error_set(error, VIVO_ERROR_USAGE, "%s has no path in this build: %s", errand->id,
                         errand->replay->reason);
    return errand->replay != NULL;
}

static void take_path(void *cfg G_GNUC_UNUSED, void *data)
{
    const Errand *errand = data;
    session_set_lens(workbench_session(errand->workbench),
                     (Lens){errand->finding->point, 0, errand->id, errand->replay->blocks});
}

void casework_trace(Workbench *workbench)
{
    static const JobOps job = {.run = run_trace, .done = take_path, .free = free_errand};
    Errand *errand =
        workbench_session(workbench)->program ? errand_for_selected(workbench, NULL) : NULL;
    if (errand)
        view_start_job(workbench_find_view(workbench, &cfg_view), &job, errand,
                       "tracing the finding");
}

void casework_show_path(View *view)
{
    Workbench *workbench = view_workbench(view);
    casework_trace(workbench);
    if (findings_selected(workbench))
        workbench_open(workbench, &cfg_view, NULL);
}

static bool run_load(const Work *work, void *data, GError **error)
{
    Errand *errand = data;
    errand->finding = finding_load(work->store, errand->id, error);
    return errand->finding != NULL;
}

static void open_debugger(void *owner G_GNUC_UNUSED, void *data)
{
    const Errand *errand = data;
    const Console *console = workbench_console(errand->workbench);
    const Session *session = workbench_session(errand->workbench);
    g_autoptr(GError) error = NULL;
    if (!session->target)
        return;
    console->release(console->data);
    debug_finding(errand->finding, session->target, session->config, NULL, NULL, &error);
    console->reclaim(console->data);
    if (error)
        workbench_fail(errand->workbench, error);
}

void casework_debug(View *view)
{
    static const JobOps job = {.run = run_load, .done = open_debugger, .free = free_errand};
    start_errand(errand_for_selected(view_workbench(view), NULL), &job, "debugging");
}

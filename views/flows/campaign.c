#include "views/flows/campaign.h"

#include "core/campaign/control.h"
#include "core/store/requests.h"
#include "views/dialogs/menu.h"
#include "views/flows/startup.h"
#include "views/screens/screens.h"

typedef struct {
    Workbench *workbench;
    char *point;
    bool on;
    char *outcome;
    void (*then)(Workbench *workbench);
} ControlJob;

static void free_request(void *data)
{
    ControlJob *request = data;
    g_free(request->point);
    g_free(request->outcome);
    g_free(request);
}

static void report_request(void *owner G_GNUC_UNUSED, void *data)
{
    const ControlJob *request = data;
    Workbench *workbench = request->workbench;
    workbench_announce(workbench, ROLE_GOOD, request->outcome);
    session_refresh(workbench_session(workbench));
    if (request->then)
        request->then(workbench);
}

/* The request is the job's owner, so that one never drops another. */
static void send_request(Workbench *workbench, const JobOps *ops, ControlJob request,
                         const char *label)
{
    ControlJob *copy = g_memdup2(&request, sizeof request);
    copy->workbench = workbench;
    jobs_start(workbench_jobs(workbench), ops, copy, copy, label);
}

void campaign_start(Workbench *workbench)
{
    Session *session = workbench_session(workbench);
    g_autoptr(GError) error = NULL;
    const char *const *arguments = workbench_console(workbench)->campaign_arguments;
    if (!control_running(session->project) && !control_start(session->project, arguments, &error)) {
        workbench_fail(workbench, error);
        return;
    }
    startup_note_campaign(workbench_startup(workbench), true);
    workbench_announce(workbench, ROLE_GOOD, "the campaign is starting");
    session_refresh(session);
}

static bool run_stop(const JobContext *context, void *data G_GNUC_UNUSED, GError **error)
{
    return !control_running(context->project) ||
           control_stop(context->project, context->store, context->task, error);
}

void campaign_stop(Workbench *workbench, void (*then)(Workbench *workbench))
{
    static const JobOps job = {.run = run_stop, .done = report_request, .free = free_request};
    startup_note_campaign(workbench_startup(workbench), false);
    send_request(workbench, &job,
                 (ControlJob){.outcome = g_strdup("the campaign has stopped"), .then = then},
                 "stopping the campaign");
}

void campaign_toggle(View *view)
{
    if (control_running(view_session(view)->project))
        campaign_stop(view_workbench(view), NULL);
    else
        startup_fuzz(workbench_startup(view_workbench(view)));
}

static bool check_running(View *view)
{
    if (!session_campaign_runs(view_session(view)))
        workbench_say(view_workbench(view), ROLE_WARNING, "no campaign is running; S starts one");
    return session_campaign_runs(view_session(view));
}

static bool run_pause(const JobContext *context, void *data, GError **error)
{
    const ControlJob *request = data;
    if (request->on)
        return requests_pause(context->store, request->point, error);
    return requests_resume(context->store, request->point, error);
}

static void request_pause(Workbench *workbench, const char *point, bool on)
{
    static const JobOps job = {.run = run_pause, .done = report_request, .free = free_request};
    char *outcome =
        g_strdup_printf("%s %s", on ? "paused" : "resumed", point ? point : "the campaign");
    send_request(workbench, &job,
                 (ControlJob){.point = g_strdup(point), .on = on, .outcome = outcome}, NULL);
}

void campaign_pause(View *view)
{
    if (check_running(view))
        request_pause(view_workbench(view), NULL, !view_session(view)->status->paused);
}

static const PointStatus *running_point(View *view)
{
    const char *name = points_selected(view_workbench(view));
    return check_running(view) ? session_point_status(view_session(view), name) : NULL;
}

void campaign_pause_point(View *view)
{
    const PointStatus *point = running_point(view);
    if (point)
        request_pause(view_workbench(view), point->name, !g_str_equal(point->state, "paused"));
}

static bool run_focus(const JobContext *context, void *data, GError **error)
{
    return requests_focus(context->store, ((const ControlJob *)data)->point, error);
}

void campaign_focus(View *view)
{
    static const JobOps job = {.run = run_focus, .done = report_request, .free = free_request};
    const PointStatus *point = running_point(view);
    if (!point)
        return;
    ControlJob request = {.point = point->focused ? NULL : g_strdup(point->name)};
    request.outcome = request.point
                          ? g_strdup_printf("all time goes to %s; f again ends that", request.point)
                          : g_strdup("all points share the time again");
    send_request(view_workbench(view), &job, request, NULL);
}

static void leave_running(Workbench *workbench, const char *argument G_GNUC_UNUSED)
{
    control_detach();
    workbench_finish(workbench);
}

static void stop_and_quit(Workbench *workbench, const char *argument G_GNUC_UNUSED)
{
    campaign_stop(workbench, workbench_finish);
}

/* Enter leaves things as they were before the workbench came. */
void campaign_quit(View *view)
{
    Workbench *workbench = view_workbench(view);
    const Project *project = view_session(view)->project;
    if (!project || !control_running(project)) {
        workbench_finish(workbench);
        return;
    }
    bool ours = startup_owns_campaign(workbench_startup(workbench));
    Menu *menu = menu_new(workbench, "Quit", "A campaign is running.");
    if (ours)
        line_add_text(menu_add(menu, 's', stop_and_quit, NULL), ROLE_TEXT, "Stop it and quit");
    Line *leave = menu_add(menu, 'l', leave_running, NULL);
    line_add_text(leave, ROLE_TEXT, "Leave it running");
    line_add_text(leave, ROLE_FAINT, "  `vivo` comes back to it, `vivo stop` ends it");
    if (!ours)
        line_add_text(menu_add(menu, 's', stop_and_quit, NULL), ROLE_TEXT, "Stop it and quit");
    menu_show(menu);
}

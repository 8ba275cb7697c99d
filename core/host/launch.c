#include "core/host/launch.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/project/confinement.h"
#include "core/project/runs.h"

#define STACK_LIMIT ((uint64_t)8 << 20)
#define STIMULUS_RETRY_US 100000
#define STOP_GRACE_US 1000000
#define OUTPUT_LINES 12

struct Launch {
    const Workspace *workspace;
    const Host *host;
    Task *task;
    RequestFolder *request;
    Process *process;
    char *root;
    ProcessStatus status;
    bool ended;
    int64_t limit_us;
    int64_t deadline;

    FileLock *turn;    /* servers take turns, since each wants the same port */
    Process *stimulus; /* it is tried again until it succeeds: the server may not be up yet */
    int64_t stimulus_due;

    int connection;
    bool threaded;
};

static char *sanitizer_options(const RequestPlan *plan)
{
    bool leaks = plan->mode == REQUEST_ONCE && plan->point->check_leaks;
    return g_strdup_printf("symbolize=%d:detect_leaks=%d:leak_check_at_exit=0:color=never:"
                           "allocator_may_return_null=1:abort_on_error=0:log_path=stderr",
                           plan->mode == REQUEST_SURVEY, leaks);
}

static GStrv extra_environment(const Launch *launch, const RequestPlan *plan)
{
    g_autofree char *common = sanitizer_options(plan);
    GPtrArray *extra = g_ptr_array_new();
    g_ptr_array_add(extra,
                    g_strconcat(REQUEST_VARIABLE "=", request_folder_path(launch->request), NULL));
    g_ptr_array_add(extra,
                    g_strconcat("ASAN_OPTIONS=", common,
                                ":detect_odr_violation=0:detect_stack_use_after_return=0:"
                                "max_uar_stack_size_log=16:quarantine_size_mb=64:print_legend=0",
                                NULL));
    g_ptr_array_add(extra, g_strconcat("UBSAN_OPTIONS=", common,
                                       ":print_stacktrace=1:report_error_type=1", NULL));
    g_ptr_array_add(extra, g_strconcat("LSAN_OPTIONS=", common, NULL));
    if (launch->host->command)
        g_ptr_array_add(extra, g_strconcat("TMPDIR=", workspace_tree(launch->workspace),
                                           "/" LAUNCH_TEMP_FOLDER, NULL));
    /* Or each shadow execution would look its symbols up again. */
    if (plan->mode == REQUEST_FREEZE)
        g_ptr_array_add(extra, g_strdup("LD_BIND_NOW=1"));
    g_ptr_array_add(extra, NULL);
    return (GStrv)g_ptr_array_free(extra, false);
}

static bool start_host(Launch *launch, const RequestPlan *plan, GError **error)
{
    const Host *host = launch->host;
    const char *tree = workspace_tree(launch->workspace);
    g_auto(GStrv) environment = workspace_environment(launch->workspace);
    g_auto(GStrv) extra = extra_environment(launch, plan);
    g_autofree char *output =
        g_build_filename(request_folder_path(launch->request), REQUEST_OUTPUT, NULL);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(TreeChange));
    for (unsigned i = 0; i < host->changes->len; i++)
        g_array_append_vals(changes, host->changes->pdata[i], 1);
    ProcessSpec spec = {
        .shell = host->command,
        .program = host->program,
        .argv = (const char *const *)host->argv,
        .cwd = host->folder ? host->folder : tree,
        .env = (const char *const *)(host->environment ? host->environment : environment),
        .extra_env = (const char *const *)extra,
        .stdin_path = host->input,
        .output_path = output,
        .append_output = true,
        .report_output = plan->announce,
        .no_aslr = true,
        .no_core_dumps = true,
        .stack_limit = STACK_LIMIT,
        .linger = true,
        .temp_folder = request_folder_path(launch->request),
        .private_tree = plan->announce ? NULL : tree,
        .changes = (const TreeChange *)changes->data,
        .change_count = changes->len,
        .confined = host->guessed && confinement_is_available(),
        .writable = plan->announce ? workspace_folder(launch->workspace) : NULL,
    };
    launch->process = process_start(&spec, launch->task, error);
    if (!launch->process)
        return false;
    launch->root = g_strdup(plan->announce ? tree : process_tree_root(launch->process));
    return true;
}

Launch *launch_new(const Workspace *workspace, const Host *host, const RequestPlan *plan,
                   int64_t limit_us, Task *task, GError **error)
{
    g_autoptr(Launch) launch = g_new(Launch, 1);
    *launch = (Launch){.workspace = workspace, .host = host, .task = task, .connection = -1};
    const Project *project = workspace_project(workspace);
    if (host->guessed && !confinement_permits_guesses(project)) {
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "\"%s\" is marked as guessed in " CONFIG_FILE_NAME ", and " CONFINEMENT_LACKING
                  "; take the mark away if you trust the command, or " CONFINEMENT_REMEDY,
                  host->name);
        return NULL;
    }
    g_autofree char *temp = g_build_filename(workspace_tree(workspace), LAUNCH_TEMP_FOLDER, NULL);
    if (!files_make_folder(temp, error) ||
        !(launch->request = request_folder_new(project, plan, error)))
        return NULL;
    if (host->seconds > 0 || host->stimulus) {
        g_autofree char *runs = runs_folder(project);
        launch->turn = file_lock_new(runs, FILE_LOCK_EXCLUSIVE, task, error);
        if (!launch->turn)
            return NULL;
    }
    if (!start_host(launch, plan, error))
        return NULL;
    launch->limit_us = host->seconds > 0 ? (int64_t)(host->seconds * G_USEC_PER_SEC) : limit_us;
    /* On a busy machine a call may come later than it did when it was recorded. */
    launch->deadline = g_get_monotonic_time() + launch->limit_us * (plan->call ? 3 : 1);
    launch->stimulus_due = host->stimulus ? g_get_monotonic_time() : G_MAXINT64;
    return g_steal_pointer(&launch);
}

static void stop_stimulus(Launch *launch)
{
    g_clear_pointer(&launch->stimulus, process_free);
    launch->stimulus_due = G_MAXINT64;
}

void launch_free(Launch *launch)
{
    if (!launch)
        return;
    stop_stimulus(launch);
    g_clear_pointer(&launch->process, process_free);
    if (launch->connection >= 0)
        close(launch->connection);
    request_folder_free(launch->request);
    g_clear_pointer(&launch->turn, file_lock_free);
    g_free(launch->root);
    g_free(launch);
}

static bool tend_stimulus(Launch *launch, GError **error)
{
    ProcessStatus status;
    if (launch->stimulus && process_ended(launch->stimulus, &status)) {
        stop_stimulus(launch);
        if (!process_status_ok(&status))
            launch->stimulus_due = g_get_monotonic_time() + STIMULUS_RETRY_US;
    }
    if (g_get_monotonic_time() < launch->stimulus_due)
        return true;
    g_auto(GStrv) environment = workspace_environment(launch->workspace);
    g_autofree char *output =
        g_build_filename(request_folder_path(launch->request), REQUEST_OUTPUT, NULL);
    ProcessSpec spec = {
        .shell = launch->host->stimulus,
        .cwd = workspace_tree(launch->workspace),
        .env = (const char *const *)environment,
        .output_path = output,
        .append_output = true,
        .private_tree = workspace_tree(launch->workspace),
    };
    launch->stimulus_due = G_MAXINT64;
    launch->stimulus = process_start(&spec, launch->task, error);
    return launch->stimulus != NULL;
}

/* A server that goes into the background has not ended. */
static bool has_ended(Launch *launch)
{
    launch->ended = process_ended(launch->process, &launch->status);
    return launch->ended && !(launch->host->seconds > 0 && process_status_ok(&launch->status));
}

bool launch_wait(Launch *launch, int64_t wait_us, LaunchEvent *event, int *connection,
                 GError **error)
{
    int64_t until = wait_us < 0 ? G_MAXINT64 : g_get_monotonic_time() + wait_us;
    while (!task_cancelled(launch->task, error) && tend_stimulus(launch, error)) {
        int64_t now = g_get_monotonic_time();
        *connection = accept4(request_folder_socket(launch->request), NULL, NULL, SOCK_CLOEXEC);
        if (*connection >= 0)
            *event = LAUNCH_CONNECTED;
        else if (has_ended(launch))
            *event = LAUNCH_ENDED;
        else if (now >= launch->deadline)
            *event = LAUNCH_OVERDUE;
        else
            *event = LAUNCH_QUIET;
        if (*event != LAUNCH_QUIET || now >= until)
            return true;
        struct pollfd fds[] = {
            {request_folder_socket(launch->request), POLLIN, 0},
            {launch->ended ? -1 : process_end_fd(launch->process), POLLIN, 0},
            {launch->stimulus ? process_end_fd(launch->stimulus) : -1, POLLIN, 0},
            {task_cancel_fd(launch->task), POLLIN, 0},
        };
        int64_t next = MIN(MIN(until, launch->deadline), launch->stimulus_due);
        poll(fds, G_N_ELEMENTS(fds), (int)CLAMP((next - now) / 1000 + 1, 0, G_MAXINT));
    }
    return false;
}

void launch_stop(Launch *launch)
{
    stop_stimulus(launch);
    process_stop(launch->process, STOP_GRACE_US, NULL);
}

char *launch_describe_end(const Launch *launch, LaunchEvent event)
{
    g_autofree char *limit = quantity_format_duration(launch->limit_us);
    g_autofree char *how = event == LAUNCH_ENDED
                               ? process_status_describe(&launch->status)
                               : g_strconcat("was still running after ", limit, NULL);
    g_autofree char *output = request_folder_output(launch->request);
    /* The end of a sanitizer's report says least. */
    char *report = strstr(output, "ERROR: ");
    char *summary = report ? strstr(report, "\n\n") : NULL;
    if (summary)
        *summary = '\0';
    g_autofree char *tail = summary ? g_strdup(report) : text_last_lines(output, OUTPUT_LINES);
    return *tail ? g_strdup_printf("%s, having printed:\n%s", how, tail)
                 : g_strconcat(how, ", and printed nothing", NULL);
}

static bool take_arrival(Launch *launch, const char *point, GError **error)
{
    RequestArrival arrival = {0};
    struct pollfd fds[] = {{launch->connection, POLLIN, 0},
                           {task_cancel_fd(launch->task), POLLIN, 0}};
    while (!fds[0].revents && !task_cancelled(launch->task, NULL))
        poll(fds, G_N_ELEMENTS(fds), -1);
    if (task_cancelled(launch->task, error))
        return false;
    if (recv(launch->connection, &arrival, sizeof arrival, 0) != sizeof arrival) {
        g_autofree char *output = request_folder_output(launch->request);
        g_autofree char *tail = text_last_lines(output, OUTPUT_LINES);
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "host \"%s\" died while it was being frozen at %s; run `vivo doctor`%s%s",
                         launch->host->name, point, *tail ? "\n" : "", tail);
    }
    if (arrival.problem[0])
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "cannot freeze host \"%s\" at %s: %.*s; run `vivo doctor`",
                         launch->host->name, point, (int)sizeof arrival.problem, arrival.problem);
    launch->threaded = arrival.threaded;
    stop_stimulus(launch);
    return true;
}

static void explain_miss(const Launch *launch, const char *point, LaunchEvent event, GError **error)
{
    const RuntimeRequest *request = request_folder_request(launch->request);
    g_autofree char *end = launch_describe_end(launch, event);
    const char *what = "did not repeat the recorded call";
    if (!request->processes)
        what = "started no instrumented program";
    else if (!request->calls)
        what = "did not call the point";
    error_set(error, VIVO_ERROR_ENVIRONMENT,
              "%s: host \"%s\" %s this time; a host must do the same on every run. It %s", point,
              launch->host->name, what, end);
}

/* `missed` tells whether the point was called, but not in the way that the plan says. */
static Launch *try_call(const RequestPlan *plan, bool *missed, Task *task, GError **error)
{
    const Point *point = plan->point;
    const Host *host = survey_find_host(target_survey(point->target), plan->call->host);
    if (!host) {
        error_set(error, VIVO_ERROR_USAGE, "%s: there is no host \"%s\" any more", point->name,
                  plan->call->host);
        return NULL;
    }
    g_autoptr(Launch) launch = launch_new(target_workspace(point->target), host, plan,
                                          target_host_limit(point->target, host), task, error);
    LaunchEvent event;
    if (!launch || !launch_wait(launch, -1, &event, &launch->connection, error))
        return NULL;
    if (event == LAUNCH_CONNECTED)
        return take_arrival(launch, point->name, error) ? g_steal_pointer(&launch) : NULL;
    *missed = request_folder_request(launch->request)->calls > 0;
    explain_miss(launch, point->name, event, error);
    return NULL;
}

Launch *launch_to_call(const RequestPlan *plan, Task *task, GError **error)
{
    int *unsteady = (int *)&plan->call->unsteady;
    RequestPlan attempt = *plan;
    attempt.match_values = !g_atomic_int_get(unsteady);
    bool missed = false;
    Launch *launch = try_call(&attempt, &missed, task, error);
    if (!missed || !attempt.match_values)
        return launch;
    /* The arguments may hold the time, or a temporary name: go by the call's place alone. */
    g_clear_error(error);
    attempt.match_values = false;
    launch = try_call(&attempt, &missed, task, error);
    if (launch)
        g_atomic_int_set(unsteady, true);
    return launch;
}

pid_t launch_peer(int connection)
{
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

int launch_connection(const Launch *launch)
{
    return launch->connection;
}

pid_t launch_pid(const Launch *launch)
{
    return launch_peer(launch->connection);
}

bool launch_threaded(const Launch *launch)
{
    return launch->threaded;
}

void launch_prune(Launch *launch)
{
    process_prune(launch->process, launch_pid(launch));
    g_clear_pointer(&launch->turn, file_lock_free);
}

const RequestFolder *launch_request_folder(const Launch *launch)
{
    return launch->request;
}

const char *launch_root(const Launch *launch)
{
    return launch->root;
}

const ProcessStatus *launch_status(const Launch *launch)
{
    return &launch->status;
}

#include "core/campaign/control.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/process.h"
#include "core/campaign/activity.h"
#include "core/project/logs.h"
#include "core/store/requests.h"

#define LOOK_EVERY_US 20000
#define CLAIM_TRIES 15

/* The other end of the standard input of the campaign that this process started: see
 * parent_watch.h. */
static int parent_end = -1;

static FileLock *try_lock(const Project *project, FileLockMode mode, GError **error)
{
    g_autofree char *path = project_state_path(project, "campaign.lock");
    return file_lock_try(path, mode, error);
}

FileLock *control_claim(const Project *project, GError **error)
{
    /* Whoever looks whether one is running holds the lock for a moment. */
    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        GError *failure = NULL;
        FileLock *lock = try_lock(project, FILE_LOCK_EXCLUSIVE, &failure);
        if (failure)
            g_propagate_error(error, failure);
        if (lock || failure)
            return lock;
        g_usleep(LOOK_EVERY_US);
    }
    error_set(
        error, VIVO_ERROR_USAGE,
        "a campaign is already running in %s; watch it with `vivo`, or end it with `vivo stop`",
        project_root(project));
    return NULL;
}

bool control_running(const Project *project)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(FileLock) lock = try_lock(project, FILE_LOCK_SHARED, &failure);
    return !lock && !failure;
}

bool control_start(const Project *project, const char *const *arguments, GError **error)
{
    g_autofree char *log = logs_path(project, "campaign");
    g_auto(AutoFd) output = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (output < 0)
        return error_set_errno(error, "cannot write %s", log);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_errno(error, "cannot start the campaign");
    g_auto(AutoFd) input = ends[0];
    files_close(&parent_end);
    parent_end = ends[1];
    g_autofree char *vivo = install_bin_path("vivo");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "setsid", "--fork", vivo, "fuzz", "--stop-with-parent", NULL);
    if (arguments)
        g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    const ProcessFd fds[] = {
        {input, STDIN_FILENO}, {output, STDOUT_FILENO}, {output, STDERR_FILENO}};
    ProcessSpec spec = {
        .argv = (const char *const *)argv,
        .cwd = project_root(project),
        .fds = fds,
        .fd_count = G_N_ELEMENTS(fds),
    };
    /* Of all ways to run a command, only this one leaves its descendants alive. */
    return process_run_interactive(&spec, NULL, error);
}

void control_detach(void)
{
    if (parent_end >= 0)
        send(parent_end, "", 1, MSG_NOSIGNAL);
    files_close(&parent_end);
}

bool control_stop(const Project *project, Store *store, Task *task, GError **error)
{
    /* One that is only just starting clears the requests, so the request is made until it is heard.
     */
    while (control_running(project)) {
        if (task_cancelled(task, error) || !requests_stop(store, error))
            return false;
        g_autofree char *activity = activity_read(project);
        task_set_progress(task, "%s", activity ? activity : "");
        g_usleep(LOOK_EVERY_US);
    }
    return true;
}

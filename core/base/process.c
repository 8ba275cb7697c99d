#include "core/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/output_reader.h"
#include "core/base/spawn.h"
#include "plugins/wire/keeper.h"

struct Process {
    pid_t keeper;
    int control;
    int end;
    Task *task;
    OutputReader *reader;
    int64_t deadline; /* or 0 */
    bool linger;
    bool ended;
    ProcessStatus status;
    char *temp_folder;
    ProcessTree tree;
    char *tree_root;
};

/* Returns what the command should write to. */
static int open_output(Process *process, const ProcessSpec *spec, GError **error)
{
    bool is_piped = spec->report_output || spec->capture_output;
    const char *path = "/dev/null";
    if (spec->output_path || is_piped)
        path = spec->output_path;
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    if (!spec->append_output)
        flags |= O_TRUNC;
    int file = -1;
    if (path)
        file = open(path, flags, 0666);
    if (path && file < 0) {
        error_set_errno(error, "cannot write %s", path);
        return -1;
    }
    if (!is_piped)
        return file;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set_errno(error, "cannot make a pipe");
        files_close(&file);
        return -1;
    }
    process->reader = output_reader_new(ends[0], file, spec->report_output ? process->task : NULL,
                                        spec->capture_output);
    return ends[1];
}

static bool start_keeper(Process *process, const ProcessSpec *spec, bool interactive,
                         GError **error)
{
    int control[2] = {-1, -1};
    int status[2] = {-1, -1}; /* a socket too: unlike a pipe's, its end counts as POLLIN */
    bool connected =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) == 0 &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, status) == 0;
    g_auto(AutoFd) keeper_control = control[1];
    g_auto(AutoFd) keeper_status = status[1];
    process->control = control[0];
    process->end = status[0];
    if (!connected)
        return error_set_errno(error, "cannot start a process");
    g_auto(AutoFd) output = -1;
    if (!interactive)
        output = open_output(process, spec, error);
    if (!interactive && output < 0)
        return false;
    SpawnChannels channels = {keeper_control, keeper_status, output};
    process->keeper = spawn_keeper(spec, interactive, channels, error);
    return process->keeper != 0;
}

static bool await_start(Process *process, const ProcessSpec *spec, GError **error)
{
    KeeperStart start;
    if (TEMP_FAILURE_RETRY(recv(process->control, &start, sizeof start, 0)) != sizeof start)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "vivo-keeper ended before it had started the command");
    if (!start.pid)
        return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s", start.text);
    if (spec->private_tree) {
        process->tree = start.copied ? PROCESS_TREE_COPY : PROCESS_TREE_OVERLAY;
        process->tree_root = g_strdup(start.text);
    }
    return true;
}

static Process *process_new(const ProcessSpec *spec, bool interactive, Task *task, GError **error)
{
    g_autoptr(Process) process = g_new0(Process, 1);
    process->control = process->end = -1;
    process->task = task;
    process->linger = spec->linger;
    process->temp_folder = g_strdup(spec->temp_folder);
    if (task_cancelled(task, error) || !start_keeper(process, spec, interactive, error) ||
        !await_start(process, spec, error))
        return NULL;
    if (spec->timeout_us > 0 && !interactive)
        process->deadline = g_get_monotonic_time() + spec->timeout_us;
    return g_steal_pointer(&process);
}

Process *process_start(const ProcessSpec *spec, Task *task, GError **error)
{
    return process_new(spec, false, task, error);
}

void process_free(Process *process)
{
    if (!process)
        return;
    int status = -1;
    if (process->keeper) {
        /* Closing would not do: a child that vivo has forked may hold the socket too. */
        shutdown(process->control, SHUT_RDWR);
        TEMP_FAILURE_RETRY(waitpid(process->keeper, &status, 0));
    }
    if (status != 0 && process->temp_folder)
        files_remove(process->temp_folder, NULL);
    output_reader_free(process->reader);
    files_close(&process->control);
    files_close(&process->end);
    g_free(process->temp_folder);
    g_free(process->tree_root);
    g_free(process);
}

int process_end_fd(const Process *process)
{
    return process->end;
}

bool process_ended(Process *process, ProcessStatus *status)
{
    if (!process->ended) {
        /* A keeper that is killed says nothing, and takes its command along. */
        int wait_status = SIGKILL;
        if (read(process->end, &wait_status, sizeof wait_status) < 0)
            return false;
        process->ended = true;
        if (WIFSIGNALED(wait_status)) {
            process->status.signal = WTERMSIG(wait_status);
            process->status.exit_code = 128 + process->status.signal;
        } else {
            process->status.exit_code = WEXITSTATUS(wait_status);
        }
        if (!process->linger)
            output_reader_finish(process->reader);
    }
    if (status)
        *status = process->status;
    return true;
}

static void send_to_keeper(Process *process, KeeperControlKind kind, int64_t value)
{
    KeeperControl message = {kind, value};
    char done;
    if (TEMP_FAILURE_RETRY(send(process->control, &message, sizeof message, MSG_NOSIGNAL)) > 0)
        TEMP_FAILURE_RETRY(recv(process->control, &done, 1, 0));
}

void process_stop(Process *process, int64_t grace_us, ProcessStatus *status)
{
    send_to_keeper(process, KEEPER_STOP, grace_us);
    if (!process_ended(process, NULL)) {
        /* It is stuck in the kernel, and will die when it comes out. */
        process->ended = true;
        process->status.signal = SIGKILL;
        process->status.exit_code = 128 + SIGKILL;
    }
    output_reader_finish(process->reader);
    process_ended(process, status);
}

void process_prune(Process *process, pid_t survivor)
{
    send_to_keeper(process, KEEPER_PRUNE, survivor);
}

bool process_wait(Process *process, ProcessStatus *status, GError **error)
{
    struct pollfd watched[] = {{process->end, POLLIN, 0},
                               {task_cancel_fd(process->task), POLLIN, 0}};
    while (!process_ended(process, status)) {
        int64_t left = G_MAXINT;
        if (process->deadline)
            left = process->deadline - g_get_monotonic_time();
        if (task_cancelled(process->task, error)) {
            process_stop(process, 0, status);
            return false;
        }
        if (left > 0) {
            poll(watched, 2, (int)(MIN(left, G_MAXINT) / 1000 + 1));
        } else {
            process->status.timed_out = true;
            process_stop(process, 0, NULL);
        }
    }
    return true;
}

bool process_run(const ProcessSpec *spec, Task *task, ProcessStatus *status, char **output,
                 GError **error)
{
    ProcessSpec whole = *spec;
    whole.capture_output = output != NULL;
    whole.linger = false;
    g_autoptr(Process) process = process_start(&whole, task, error);
    if (!process || !process_wait(process, status, error))
        return false;
    if (output)
        *output = process_output(process);
    return true;
}

bool process_run_interactive(const ProcessSpec *spec, ProcessStatus *status, GError **error)
{
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction interrupt;
    struct sigaction quit;
    sigaction(SIGINT, &ignore, &interrupt);
    sigaction(SIGQUIT, &ignore, &quit);
    g_autoptr(Process) process = process_new(spec, true, NULL, error);
    bool ran = process && process_wait(process, status, error);
    sigaction(SIGINT, &interrupt, NULL);
    sigaction(SIGQUIT, &quit, NULL);
    return ran;
}

char *process_output(Process *process)
{
    return output_reader_captured(process->reader);
}

ProcessTree process_tree(const Process *process)
{
    return process->tree;
}

const char *process_tree_root(const Process *process)
{
    return process->tree_root;
}

bool process_status_ok(const ProcessStatus *status)
{
    return status->exit_code == 0 && !status->timed_out;
}

char *process_status_describe(const ProcessStatus *status)
{
    if (status->timed_out)
        return g_strdup("ran out of time");
    if (!status->signal)
        return g_strdup_printf("exited with status %d", status->exit_code);
    const char *name = sigabbrev_np(status->signal);
    if (name)
        return g_strdup_printf("was killed by SIG%s", name);
    return g_strdup_printf("was killed by signal %d", status->signal);
}

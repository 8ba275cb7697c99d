/* vivo-keeper: runs one command for vivo, and sees to it that nothing of it is left afterwards,
 * however vivo, the command or the keeper ends. See plugins/wire/keeper.h. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "plugins/keeper/descendants.h"
#include "plugins/keeper/launch.h"
#include "plugins/keeper/segments.h"
#include "plugins/keeper/tree.h"

enum {
    RESCAN_US = 5000,
    KILL_PATIENCE_US = 5000000,
    /* An editor gets the time to save its swap file and to restore the terminal. */
    INTERACTIVE_GRACE_US = 1000000,
};

typedef struct {
    KeeperRequest request;
    int control;
    int status_fd;
    int signals;
    time_t began;
    pid_t command;
    bool ended;
    int status;
} Keeper;

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Returns true while there are children. */
static bool reap(Keeper *keeper)
{
    int status;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (WIFSIGNALED(status))
            segments_remove(child, keeper->began);
        if (child == keeper->command && !keeper->ended) {
            keeper->ended = true;
            keeper->status = status;
        }
    }
    return child == 0;
}

/* Returns whether one has ended in that time. */
static bool await_child(int64_t microseconds)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    struct timespec limit = {microseconds / 1000000, microseconds % 1000000 * 1000};
    return sigtimedwait(&child, NULL, &limit) == SIGCHLD;
}

static void reap_until_quiet(Keeper *keeper, int64_t deadline)
{
    while (reap(keeper) && now_us() < deadline && await_child(RESCAN_US))
        continue;
}

/* A scan reads all processes of the machine, and the command's group is usually all there is. It
 * goes round again because a descendant may fork between the scan and the kill. */
static void kill_descendants(Keeper *keeper, pid_t spared)
{
    int64_t deadline = now_us() + KILL_PATIENCE_US;
    if (!spared && keeper->command && !keeper->ended && kill(-keeper->command, SIGKILL) == 0)
        reap_until_quiet(keeper, deadline);
    while (reap(keeper) && now_us() < deadline) {
        if (descendants_signal(SIGKILL, spared) == 0 && spared)
            break;
        if (spared)
            await_child(RESCAN_US);
        else
            reap_until_quiet(keeper, deadline);
    }
    reap(keeper);
}

static void stop_descendants(Keeper *keeper, int64_t grace_us)
{
    int64_t deadline = now_us() + grace_us;
    if (grace_us > 0 && reap(keeper)) {
        descendants_signal(SIGTERM, 0);
        for (int64_t left; reap(keeper) && (left = deadline - now_us()) > 0;)
            await_child(left);
    }
    kill_descendants(keeper, 0);
}

static void report_end(Keeper *keeper)
{
    if (!keeper->ended || keeper->status_fd < 0)
        return;
    if (!keeper->request.linger && !keeper->request.interactive)
        kill_descendants(keeper, 0);
    send(keeper->status_fd, &keeper->status, sizeof keeper->status, 0);
    shutdown(keeper->status_fd, SHUT_WR);
    close(keeper->status_fd);
    keeper->status_fd = -1;
}

/* Both return false when it is time to end. */
static bool handle_control_message(Keeper *keeper)
{
    KeeperControl message;
    if (recv(keeper->control, &message, sizeof message, 0) != sizeof message)
        return false;
    if (message.kind == KEEPER_PRUNE)
        kill_descendants(keeper, (pid_t)message.value);
    else
        stop_descendants(keeper, message.value);
    report_end(keeper);
    return send(keeper->control, "", 1, 0) == 1;
}

static bool take_signal(Keeper *keeper)
{
    struct signalfd_siginfo info = {0};
    bool told_to_end = read(keeper->signals, &info, sizeof info) == sizeof info &&
                       (info.ssi_signo == SIGTERM || info.ssi_signo == SIGHUP);
    reap(keeper);
    report_end(keeper);
    return !told_to_end;
}

static void serve(Keeper *keeper)
{
    struct pollfd watched[] = {{keeper->control, POLLIN, 0}, {keeper->signals, POLLIN, 0}};
    for (;;) {
        if (poll(watched, 2, -1) <= 0)
            continue;
        if ((watched[0].revents && !handle_control_message(keeper)) ||
            (watched[1].revents && !take_signal(keeper)))
            return;
    }
}

static int watch_signals(void)
{
    static const int taken[] = {SIGCHLD, SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGPIPE};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        sigaddset(&signals, taken[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool is_passed(const KeeperRequest *request, int fd)
{
    for (size_t i = 0; i < request->fd_count; i++) {
        if (request->fds[i] == fd)
            return true;
    }
    return fd <= STDERR_FILENO;
}

/* Libraries in vivo open descriptors without O_CLOEXEC, and vivo inherits some itself. */
static void close_strays(const Keeper *keeper)
{
    DIR *open_fds = opendir("/proc/self/fd");
    if (!open_fds)
        return;
    for (const struct dirent *entry; (entry = readdir(open_fds));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd == keeper->control || fd == keeper->status_fd)
            fcntl(fd, F_SETFD, FD_CLOEXEC);
        else if (fd != dirfd(open_fds) && !is_passed(&keeper->request, fd))
            close(fd);
    }
    closedir(open_fds);
}

/* The other end of a pipe must see it close when the command closes it. */
static void release_passed(const KeeperRequest *request)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (size_t i = 0; i < request->fd_count; i++)
        dup2(null, request->fds[i]);
    close(null);
}

static void remove_temp_folder(const KeeperRequest *request)
{
    if (request->temp_folder)
        tree_remove(AT_FDCWD, request->temp_folder);
}

/* The guard inherits the orphans of a keeper that is killed. It holds the channels open meanwhile,
 * so vivo learns of the end only when they are gone. */
static _Noreturn void guard(Keeper *keeper, pid_t guarded)
{
    int status = 0;
    prctl(PR_SET_NAME, "vivo-guard");
    release_passed(&keeper->request);
    if (TEMP_FAILURE_RETRY(waitpid(guarded, &status, 0)) == guarded && WIFSIGNALED(status)) {
        kill_descendants(keeper, 0);
        remove_temp_folder(&keeper->request);
    }
    _exit(0);
}

/* Returns in a child, which goes on as the keeper and ends all if the guard is killed. Without a
 * process to spare, the command will not start either, and that is reported. */
static void post_guard(Keeper *keeper)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child > 0)
        guard(keeper, child);
    if (child == 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    }
}

int main(int argc, char **argv)
{
    static Keeper keeper;
    KeeperRequest *request = &keeper.request;
    int first = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (first <= STDERR_FILENO || !request_read(request, first + KEEPER_FD_REQUEST)) {
        fputs("vivo-keeper: this program is started by vivo\n", stderr);
        return 2;
    }
    keeper.control = first + KEEPER_FD_CONTROL;
    keeper.status_fd = first + KEEPER_FD_STATUS;
    close_strays(&keeper);
    keeper.signals = watch_signals();
    keeper.began = time(NULL);

    /* The tree comes first: vivo reads it through the process that it started, the guard. */
    KeeperStart start = {0};
    if (launch_prepare(request, &start)) {
        post_guard(&keeper);
        launch_command(request, &start);
    }
    release_passed(request);
    keeper.command = start.pid;
    if (send(keeper.control, &start, sizeof start, 0) > 0 && start.pid)
        serve(&keeper);

    if (!request->interactive || !keeper.ended)
        stop_descendants(&keeper, request->interactive ? INTERACTIVE_GRACE_US : 0);
    report_end(&keeper);
    remove_temp_folder(request);
    /* Nothing is buffered, and a leak check at exit would only slow every command down. */
    _exit(0);
}

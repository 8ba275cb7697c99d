#include "plugins/runtime/sandbox/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/files.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"

#define FD_LIMIT 16384
#define OWN_FDS_FROM 768
#define DRAIN_BYTES_MAX ((size_t)64 << 20)
#define DRAIN_PATIENCE_MS 250
#define REPORT_BYTES_MAX ((size_t)256 << 10) /* of the host's own output; a report always fits */

typedef enum {
    FD_HOSTS,   /* as it was at the point, or closed then */
    FD_SINK,    /* the same, and it leads to /dev/null */
    FD_PRIVATE, /* this execution's, to be closed after it */
    FD_OWN,
} FdState;

typedef struct {
    int fd;
    int original; /* set aside, or -1 if `fd` was not open */
    bool close_on_exec;
    uint8_t state;
} Change;

static KEPT_STRUCT
{
    uint8_t *states;
    Change *changes;
    size_t n_changes;
    int null;
    int report; /* or 0 */
    size_t reported;
    bool threaded;
}
descriptors KEPT;

static bool in_table(long fd)
{
    return fd >= 0 && fd < FD_LIMIT;
}

int descriptors_adopt(int fd)
{
    int moved = (int)SYS(fcntl, fd, F_DUPFD_CLOEXEC, OWN_FDS_FROM);
    SYS(close, fd);
    if (in_table(moved))
        descriptors.states[moved] = FD_OWN;
    return moved;
}

void descriptors_discard(int fd)
{
    if (in_table(fd))
        descriptors.states[fd] = FD_HOSTS;
    SYS(close, fd);
}

long descriptors_reopen(int fd, int flags)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return SYS(open, path, flags & ~(O_CREAT | O_EXCL | O_NOFOLLOW), 0);
}

bool descriptors_path(int fd, char *path, size_t size)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    long length = SYS(readlink, link, path, size);
    if (length <= 0 || (size_t)length == size)
        return false;
    path[length] = '\0';
    return true;
}

static void replace(int fd, long by)
{
    if (by < 0)
        return;
    SYS(dup3, by, fd, SYS(fcntl, fd, F_GETFD) == FD_CLOEXEC ? O_CLOEXEC : 0);
    SYS(close, by);
}

/* What is still to come through a pipe becomes a file, which each execution reads from its start.
 */
static long drain(int fd)
{
    long copy = SYS(memfd_create, "input", 0);
    struct pollfd readable = {fd, POLLIN, 0};
    for (size_t total = 0; total < DRAIN_BYTES_MAX;) {
        char data[16384];
        long got =
            SYS(poll, &readable, 1, DRAIN_PATIENCE_MS) > 0 ? SYS(read, fd, data, sizeof data) : 0;
        if (got <= 0)
            break;
        SYS(write, copy, data, got);
        total += (size_t)got;
    }
    long reader = descriptors_reopen((int)copy, O_RDONLY);
    SYS(close, copy);
    return reader;
}

static long dead_socket(void)
{
    int ends[2] = {-1, -1};
    SYS(socketpair, AF_UNIX, SOCK_STREAM, 0, ends);
    SYS(close, ends[1]);
    return ends[0];
}

static bool links_own_threads(int fd, const struct stat *status)
{
    if (!descriptors.threaded || fd <= STDERR_FILENO)
        return false;
    struct ucred peer = {0};
    int listening = 0;
    if (S_ISSOCK(status->st_mode)) {
        SYS(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        SYS(getsockopt, fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &(socklen_t){sizeof listening});
        return peer.pid == SYS(getpid, 0) && !listening;
    }
    return S_ISFIFO(status->st_mode) || !(status->st_mode & S_IFMT);
}

static void cut(int fd, void *unused)
{
    (void)unused;
    struct stat status = {0};
    if (!in_table(fd) || SYS(fstat, fd, &status) < 0 || descriptors.states[fd] == FD_OWN ||
        links_own_threads(fd, &status))
        return;
    long flags = SYS(fcntl, fd, F_GETFL);
    bool reads = (flags & O_ACCMODE) == O_RDONLY;
    bool is_output = fd == STDOUT_FILENO || fd == STDERR_FILENO;
    if (S_ISSOCK(status.st_mode)) {
        replace(fd, dead_socket());
    } else if (reads && S_ISFIFO(status.st_mode)) {
        replace(fd, drain(fd));
        return;
    } else if (reads || !(status.st_mode & S_IFMT) || (S_ISREG(status.st_mode) && !is_output)) {
        return;
    } else {
        replace(fd, SYS(dup, descriptors.null));
    }
    descriptors.states[fd] = FD_SINK;
}

void descriptors_freeze(bool threaded)
{
    descriptors.threaded = threaded;
    descriptors.states = sys_reserve(FD_LIMIT);
    descriptors.changes = sys_reserve(FD_LIMIT * sizeof(Change));
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    limit.rlim_cur = limit.rlim_max < FD_LIMIT ? limit.rlim_max : FD_LIMIT;
    SYS(prlimit64, 0, RLIMIT_NOFILE, &limit, NULL);
    descriptors.null = descriptors_adopt((int)SYS(open, "/dev/null", O_RDWR));

    int all = descriptors_adopt((int)SYS(open, "/proc/self/fd", O_RDONLY | O_DIRECTORY));
    sys_list_numbers(all, cut, NULL);
    descriptors_discard(all);
}

void descriptors_report_to(int fd)
{
    descriptors.report = descriptors_adopt(fd);
}

void descriptors_report(const void *data, size_t size)
{
    if (descriptors.report > 0)
        SYS(write, descriptors.report, data, size);
}

void descriptors_echo(const void *data, size_t size)
{
    if (descriptors.report <= 0)
        return;
    descriptors.reported += size;
    if (descriptors.reported < REPORT_BYTES_MAX || faults_reporting())
        descriptors_report(data, size);
}

bool descriptors_is_sink(int fd)
{
    return in_table(fd) && descriptors.states[fd] == FD_SINK;
}

long descriptors_open_null(void)
{
    return descriptors_opened(SYS(dup, descriptors.null));
}

static void note_change(int fd, int original, bool close_on_exec)
{
    descriptors.changes[descriptors.n_changes++] =
        (Change){fd, original, close_on_exec, descriptors.states[fd]};
    descriptors.states[fd] = FD_PRIVATE;
}

bool descriptors_set_aside(int fd)
{
    if (!in_table(fd) || descriptors.states[fd] == FD_OWN)
        return false;
    long flags = descriptors.states[fd] == FD_PRIVATE ? -1 : SYS(fcntl, fd, F_GETFD);
    if (flags < 0)
        return true;
    /* With threads there is no rewind, and a second descriptor would keep a pipe from closing. */
    int original = descriptors.threaded ? -1 : descriptors_adopt((int)SYS(dup, fd));
    if (original < 0)
        rewind_give_up("uses more descriptors than can be kept");
    note_change(fd, original, flags & FD_CLOEXEC);
    return true;
}

static long private_version(int fd, const struct stat *status)
{
    int flags = (int)SYS(fcntl, fd, F_GETFL);
    long version = -1;
    if ((flags & O_ACCMODE) != O_RDONLY && S_ISREG(status->st_mode))
        version = descriptors_reopen(files_stand_in_for(fd), flags);
    else if (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) || S_ISCHR(status->st_mode))
        version = descriptors_reopen(fd, flags);
    if (version < 0)
        return SYS(dup, descriptors.null);
    SYS(lseek, version, SYS(lseek, fd, 0, SEEK_CUR), SEEK_SET);
    return version;
}

bool descriptors_make_private(int fd)
{
    if (!in_table(fd) || descriptors.states[fd] == FD_OWN)
        return false;
    if (descriptors.states[fd] != FD_HOSTS)
        return true;
    struct stat status = {0};
    if (SYS(fstat, fd, &status) < 0)
        return false;
    descriptors_set_aside(fd);
    if (!links_own_threads(fd, &status))
        replace(fd, private_version(fd, &status));
    return true;
}

long descriptors_opened(long fd)
{
    if (fd >= FD_LIMIT)
        rewind_give_up("uses more descriptors than can be kept");
    else if (fd >= 0 && descriptors.states[fd] != FD_PRIVATE)
        note_change((int)fd, -1, false);
    return fd;
}

void descriptors_replace_input(int fd, const void *data, size_t size)
{
    shadow_hold();
    descriptors_set_aside(fd);
    int copy = descriptors_adopt((int)SYS(memfd_create, "input", 0));
    SYS(write, copy, data, size);
    long reader = descriptors_reopen(copy, O_RDONLY);
    if (reader != fd)
        replace(fd, reader);
    descriptors_opened(fd);
    descriptors_discard(copy);
    shadow_release();
}

void descriptors_undo(void)
{
    for (; descriptors.n_changes > 0; descriptors.n_changes--) {
        const Change *change = &descriptors.changes[descriptors.n_changes - 1];
        if (change->original < 0) {
            SYS(close, change->fd);
        } else {
            SYS(dup3, change->original, change->fd, change->close_on_exec ? O_CLOEXEC : 0);
            descriptors_discard(change->original);
        }
        descriptors.states[change->fd] = change->state;
    }
}

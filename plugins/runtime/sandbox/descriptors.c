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
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"

#define FD_LIMIT 16384
#define OWN_FDS_FROM 768
#define KERNELS_O_LARGEFILE 0100000 /* libc has it as 0 */
#define HOST_FILE_BYTES_MAX ((size_t)256 << 10)
#define HOST_FILES_MAX 64
#define DRAIN_BYTES_MAX ((size_t)64 << 20)
#define DRAIN_PATIENCE_MS 250
#define REPORT_BYTES_MAX ((size_t)256 << 10) /* of the host's own output; a report always fits */

typedef enum {
    FD_UNTOUCHED, /* as it was at the point, open or not */
    FD_USED,      /* the same to the kernel, but the execution has its own view of it */
    FD_PRIVATE,   /* the kernel's descriptor is this execution's */
    FD_CLOSED,    /* by this execution */
    FD_RUNTIMES,
} FdState;

/* A small regular file that the host has open. It is read once for all executions. */
typedef struct {
    struct stat status;
    int flags;
    off_t offset;
    uint8_t bytes[];
} HostFile;

typedef struct {
    /* For this execution. */
    Descriptor descriptor;
    FdState state;
    bool is_set_aside;

    /* Of the host's descriptor, for all executions. */
    bool was_cut; /* at the point, so that it is a sink */
    bool close_on_exec;
    int spare; /* a duplicate, once it has been set aside; or 0 */
    const HostFile *file;
} Entry;

static KEPT_STRUCT
{
    Entry *entries;
    int *touched; /* by this execution */
    size_t n_touched;
    unsigned n_host_files;
    int null;
    int report; /* or 0 */
    size_t reported;
    bool threaded;
}
descriptors KEPT;

/* NULL if the host may not have such a descriptor. */
static Entry *find_entry(long fd)
{
    if (fd < 0 || fd >= FD_LIMIT || descriptors.entries[fd].state == FD_RUNTIMES)
        return NULL;
    return &descriptors.entries[fd];
}

int descriptors_adopt(int fd)
{
    int moved = (int)SYS(fcntl, fd, F_DUPFD_CLOEXEC, OWN_FDS_FROM);
    SYS(close, fd);
    /* The number of one that the execution has closed is needed again to undo that. */
    Entry *entry = find_entry(moved);
    if (entry && entry->state == FD_CLOSED) {
        int other = descriptors_adopt((int)SYS(dup, moved));
        SYS(close, moved);
        return other;
    }
    if (entry)
        entry->state = FD_RUNTIMES;
    return moved;
}

void descriptors_discard(int fd)
{
    if (fd >= 0 && fd < FD_LIMIT)
        descriptors.entries[fd].state = FD_UNTOUCHED;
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

/* What is still to come through a pipe becomes a file, which each execution reads anew. */
static long drain(int fd)
{
    long copy = SYS(memfd_create, "input", 0);
    struct pollfd readable = {fd, POLLIN, 0};
    for (size_t total = 0; total < DRAIN_BYTES_MAX;) {
        char data[16384];
        if (SYS(poll, &readable, 1, DRAIN_PATIENCE_MS) <= 0)
            break;
        long got = SYS(read, fd, data, sizeof data);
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
    Entry *entry = find_entry(fd);
    if (!entry || SYS(fstat, fd, &status) < 0 || links_own_threads(fd, &status))
        return;
    bool only_reads = (SYS(fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
    bool is_output = fd == STDOUT_FILENO || fd == STDERR_FILENO;
    bool has_no_type = !(status.st_mode & S_IFMT); /* as an eventfd */
    if (S_ISSOCK(status.st_mode)) {
        replace(fd, dead_socket());
        entry->was_cut = true;
    } else if (only_reads) {
        if (S_ISFIFO(status.st_mode))
            replace(fd, drain(fd));
    } else if (!has_no_type && (is_output || !S_ISREG(status.st_mode))) {
        replace(fd, SYS(dup, descriptors.null));
        entry->was_cut = true;
    }
}

void descriptors_freeze(bool threaded)
{
    descriptors.threaded = threaded;
    descriptors.entries = sys_reserve(FD_LIMIT * sizeof *descriptors.entries);
    descriptors.touched = sys_reserve(FD_LIMIT * sizeof *descriptors.touched);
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

static void set_state(int fd, FdState state)
{
    Entry *entry = &descriptors.entries[fd];
    if (entry->state == FD_UNTOUCHED)
        descriptors.touched[descriptors.n_touched++] = fd;
    entry->state = state;
}

/* Keeps the host's descriptor under another number. */
static void keep_original(int fd)
{
    Entry *entry = &descriptors.entries[fd];
    if (!entry->spare) {
        long flags = SYS(fcntl, fd, F_GETFD);
        if (flags < 0)
            return;
        entry->close_on_exec = flags & FD_CLOEXEC;
        /* With threads there is no rewind, and a duplicate would keep a pipe from closing. */
        int spare = descriptors.threaded ? -1 : descriptors_adopt((int)SYS(dup, fd));
        if (spare < 0)
            rewind_give_up("uses more descriptors than can be kept");
        else
            entry->spare = spare;
    }
    entry->is_set_aside = true;
    set_state(fd, FD_PRIVATE);
}

static OpenFile *new_open_file(StandIn *file, int flags, off_t offset)
{
    OpenFile *open = file ? files_allocate(sizeof *open) : NULL;
    if (open)
        *open = (OpenFile){file, offset, flags};
    return open;
}

static OpenFile *open_stand_in_for(int fd, const struct stat *status)
{
    StandIn *file = files_find(status);
    if (!file) {
        int source = descriptors_adopt((int)descriptors_reopen(fd, O_RDONLY));
        if (source >= 0)
            file = files_stand_in_for(status, contents_of_file(source, (size_t)status->st_size));
    }
    return new_open_file(file, (int)SYS(fcntl, fd, F_GETFL), SYS(lseek, fd, 0, SEEK_CUR));
}

/* NULL if it is too large. The size of a file in /proc says nothing. */
static const HostFile *read_host_file(int fd, const struct stat *status)
{
    size_t size = (size_t)status->st_size;
    if (size > HOST_FILE_BYTES_MAX || descriptors.n_host_files == HOST_FILES_MAX)
        return NULL;
    descriptors.n_host_files++;
    HostFile *file = sys_reserve(sizeof *file + size + 1);
    long source = descriptors_reopen(fd, O_RDONLY);
    long got = SYS(read, source, file->bytes, size + 1);
    SYS(close, source);
    file->status = *status;
    file->flags = (int)SYS(fcntl, fd, F_GETFL);
    file->offset = SYS(lseek, fd, 0, SEEK_CUR);
    return got == (long)size ? file : NULL;
}

static OpenFile *open_host_file(const HostFile *host)
{
    StandIn *file = files_find(&host->status);
    if (!file)
        file = files_stand_in_for(&host->status,
                                  contents_of_bytes(host->bytes, (size_t)host->status.st_size));
    return new_open_file(file, host->flags, host->offset);
}

/* Others share the offset of the host's descriptor, and any events that it has to give. */
static void replace_by_private(int fd, const struct stat *status)
{
    keep_original(fd);
    long version = -1;
    if (S_ISDIR(status->st_mode) || S_ISCHR(status->st_mode))
        version = descriptors_reopen(fd, (int)SYS(fcntl, fd, F_GETFL));
    if (version >= 0) {
        SYS(lseek, version, SYS(lseek, fd, 0, SEEK_CUR), SEEK_SET);
    } else {
        version = SYS(dup, descriptors.null);
        descriptors.entries[fd].descriptor.is_sink = true;
        descriptors.entries[fd].descriptor.is_lost = true;
    }
    replace(fd, version);
}

static bool begin_to_use(int fd, Entry *entry)
{
    struct stat status = {0};
    if (entry->file)
        status = entry->file->status;
    else if (!entry->was_cut && SYS(fstat, fd, &status) < 0)
        return false;
    set_state(fd, FD_USED);
    entry->descriptor = (Descriptor){.is_sink = entry->was_cut};
    if (entry->was_cut || links_own_threads(fd, &status))
        return true;
    if (S_ISREG(status.st_mode) && !entry->file)
        entry->file = read_host_file(fd, &status);
    if (entry->file)
        entry->descriptor.open = open_host_file(entry->file);
    else if (S_ISREG(status.st_mode))
        entry->descriptor.open = open_stand_in_for(fd, &status);
    if (!entry->descriptor.open)
        replace_by_private(fd, &status);
    return true;
}

Descriptor *descriptors_use(int fd)
{
    Entry *entry = find_entry(fd);
    if (!entry || entry->state == FD_CLOSED)
        return NULL;
    if (entry->state == FD_UNTOUCHED && !begin_to_use(fd, entry))
        return NULL;
    return &entry->descriptor;
}

OpenFile *descriptors_open_file(int fd)
{
    const Entry *entry = find_entry(fd);
    return entry ? entry->descriptor.open : NULL;
}

void descriptors_turn_to(StandIn *file)
{
    for (size_t i = 0; i < descriptors.n_touched; i++) {
        int fd = descriptors.touched[i];
        Descriptor *descriptor = &descriptors.entries[fd].descriptor;
        struct stat status = {0};
        if (descriptor->never_waits && !descriptor->open && SYS(fstat, fd, &status) == 0 &&
            files_find(&status) == file)
            descriptor->open = open_stand_in_for(fd, &status);
    }
}

bool descriptors_set_aside(int fd)
{
    const Entry *entry = find_entry(fd);
    if (!entry)
        return false;
    if (entry->state == FD_UNTOUCHED || entry->state == FD_USED)
        keep_original(fd);
    return true;
}

long descriptors_opened(long fd, Descriptor like)
{
    if (fd >= FD_LIMIT) {
        rewind_give_up("uses more descriptors than can be kept");
    } else if (fd >= 0) {
        set_state((int)fd, FD_PRIVATE);
        descriptors.entries[fd].descriptor = like;
    }
    return fd;
}

void descriptors_closed(int fd)
{
    set_state(fd, FD_CLOSED);
    descriptors.entries[fd].descriptor = (Descriptor){0};
}

static long duplicate_null(int flags)
{
    return SYS(fcntl, descriptors.null, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
}

long descriptors_open(StandIn *file, int flags)
{
    const int only_for_opening = O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC;
    OpenFile *open = new_open_file(file, (flags & ~only_for_opening) | KERNELS_O_LARGEFILE, 0);
    if (!open)
        return -ENFILE;
    return descriptors_opened(duplicate_null(flags), (Descriptor){.open = open});
}

long descriptors_open_sink(int flags)
{
    Descriptor sink = {.is_sink = true, .never_waits = true};
    return descriptors_opened(duplicate_null(flags), sink);
}

void descriptors_replace_input(int fd, const void *data, size_t size)
{
    shadow_hold();
    StandIn *file = files_make(S_IFREG | S_IRUSR | S_IWUSR, 0);
    OpenFile *open = new_open_file(file, O_RDONLY | KERNELS_O_LARGEFILE, 0);
    if (open) {
        file->contents = contents_of_bytes(data, size);
        file->status.st_nlink = 1;
        set_state(fd, FD_USED);
        descriptors.entries[fd].descriptor = (Descriptor){.open = open};
    }
    shadow_release();
}

void descriptors_undo(void)
{
    for (; descriptors.n_touched > 0; descriptors.n_touched--) {
        int fd = descriptors.touched[descriptors.n_touched - 1];
        Entry *entry = &descriptors.entries[fd];
        if (entry->is_set_aside)
            SYS(dup3, entry->spare, fd, entry->close_on_exec ? O_CLOEXEC : 0);
        else if (entry->state == FD_PRIVATE)
            SYS(close, fd);
        entry->descriptor = (Descriptor){0};
        entry->state = FD_UNTOUCHED;
        entry->is_set_aside = false;
    }
}

#include "plugins/runtime/sandbox/table.h"

#include <errno.h>
#include <fcntl.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/control.h"
#include "plugins/runtime/sandbox/io.h"
#include "plugins/runtime/sandbox/listing.h"
#include "plugins/runtime/sandbox/mappings.h"
#include "plugins/runtime/sandbox/paths.h"
#include "plugins/runtime/sandbox/process.h"
#include "plugins/runtime/sandbox/signals.h"
#include "plugins/runtime/sandbox/status.h"
#include "plugins/runtime/sandbox/timers.h"
#include "plugins/runtime/sandbox/waits.h"

#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452 /* Debian 12's headers lack it */
#endif

typedef struct {
    const char *name;
    CallHandler *handle; /* NULL if it is a special case of another call */
    bool needs_context;
    int16_t general;         /* that other call... */
    int16_t general_args[5]; /* ...and its arguments: constants, or ARG(n) */
} Row;

#define FIRST_ARG 0x7000
#define ARG(index) (FIRST_ARG + (index))

#define CALL(name, handler) [SYS_##name] = {#name, handler, false, 0, {0}}
#define WITH_CONTEXT(name, handler) [SYS_##name] = {#name, handler, true, 0, {0}}
#define SAME_AS(name, general, ...) \
    [SYS_##name] = {#name, NULL, false, SYS_##general, {__VA_ARGS__}}

/* For a call whose effect the process itself cannot see. */
static long succeed(Syscall *call)
{
    (void)call;
    return 0;
}

/* A sanitizer that is at work on a report may do as it likes. */
static long refuse_as_unknown(Syscall *call)
{
    return faults_reporting() ? call_pass(call) : call_refuse(call, ENOSYS);
}

static long refuse(Syscall *call)
{
    return call_refuse(call, EPERM);
}

/* Older kernels lack the call, so that libc and other callers turn to another. */
static long deny_existence(Syscall *call)
{
    (void)call;
    return -ENOSYS;
}

static long pass_filling_buffer(Syscall *call)
{
    rewind_open((uintptr_t)call->args[0], (size_t)call->args[1]);
    return call_pass(call);
}

static long pass_for_good(Syscall *call)
{
    return call_pass_for_good(call, "changes the kernel's state of the process");
}

static const Row rows[] = {
    /* Reading and writing */
    CALL(read, io_read),
    CALL(pread64, io_read),
    CALL(readv, io_read),
    CALL(preadv, io_read),
    CALL(preadv2, io_read),
    CALL(write, io_write),
    CALL(pwrite64, io_write),
    CALL(writev, io_write),
    CALL(pwritev, io_write),
    CALL(pwritev2, io_write),
    CALL(lseek, io_seek),
    CALL(ftruncate, io_truncate),
    CALL(fallocate, io_allocate),
    CALL(sendfile, io_send_file),
    CALL(copy_file_range, io_copy_range),
    CALL(splice, io_copy_range),
    CALL(getdents64, listing_read),
    CALL(fsync, control_check_open),
    CALL(fdatasync, control_check_open),
    CALL(syncfs, control_check_open),
    CALL(sync_file_range, control_check_open),
    CALL(fadvise64, control_check_open),
    CALL(readahead, control_check_open),
    CALL(sync, succeed),

    /* Descriptors */
    CALL(close, control_close),
    CALL(close_range, refuse_as_unknown),
    CALL(dup, control_duplicate),
    CALL(dup2, control_duplicate_onto),
    CALL(dup3, control_duplicate_onto),
    CALL(fcntl, control_fcntl),
    CALL(ioctl, control_ioctl),
    CALL(flock, control_check_open), /* other processes would feel a real lock */
    SAME_AS(pipe, pipe2, ARG(0), 0),
    CALL(pipe2, control_open_pair),
    CALL(memfd_create, control_open),
    SAME_AS(eventfd, eventfd2, ARG(0), 0),
    CALL(eventfd2, control_open),
    CALL(epoll_create, control_open),
    CALL(epoll_create1, control_open),
    CALL(epoll_ctl, control_pass_private),
    CALL(timerfd_create, control_open),
    CALL(timerfd_settime, control_pass_private),
    CALL(timerfd_gettime, control_pass_private),
    CALL(signalfd4, control_open_signals),
    SAME_AS(inotify_init, inotify_init1, 0),
    CALL(inotify_init1, control_open),
    CALL(inotify_add_watch, control_watch),
    CALL(inotify_rm_watch, control_pass_private),

    /* Sockets */
    CALL(socket, control_open_socket),
    CALL(socketpair, control_open_pair),
    CALL(connect, control_connect),
    CALL(bind, refuse),
    CALL(listen, refuse),
    CALL(accept, refuse),
    CALL(accept4, refuse),
    CALL(sendto, io_send),
    CALL(sendmsg, io_send),
    CALL(recvfrom, io_receive),
    CALL(recvmsg, io_receive),
    CALL(getsockopt, call_pass),
    CALL(getsockname, call_pass),
    CALL(getpeername, call_pass),
    CALL(setsockopt, control_change_socket),
    CALL(shutdown, control_change_socket),

    /* Names of files */
    SAME_AS(open, openat, AT_FDCWD, ARG(0), ARG(1), ARG(2)),
    SAME_AS(creat, openat, AT_FDCWD, ARG(0), O_WRONLY | O_CREAT | O_TRUNC, ARG(1)),
    CALL(openat, paths_open),
    CALL(openat2, deny_existence),
    CALL(truncate, paths_truncate),
    SAME_AS(unlink, unlinkat, AT_FDCWD, ARG(0), 0),
    SAME_AS(rmdir, unlinkat, AT_FDCWD, ARG(0), AT_REMOVEDIR),
    CALL(unlinkat, paths_remove),
    SAME_AS(mkdir, mkdirat, AT_FDCWD, ARG(0), ARG(1)),
    CALL(mkdirat, paths_make_folder),
    SAME_AS(rename, renameat2, AT_FDCWD, ARG(0), AT_FDCWD, ARG(1), 0),
    SAME_AS(renameat, renameat2, ARG(0), ARG(1), ARG(2), ARG(3), 0),
    CALL(renameat2, paths_rename),
    SAME_AS(link, linkat, AT_FDCWD, ARG(0), AT_FDCWD, ARG(1), 0),
    CALL(linkat, paths_link),
    CALL(symlink, refuse),
    CALL(symlinkat, refuse),
    CALL(mknod, refuse),
    CALL(mknodat, refuse),
    CALL(chdir, paths_change_folder),
    CALL(fchdir, paths_change_folder),
    CALL(getcwd, paths_get_folder),

    /* The status of files */
    SAME_AS(stat, newfstatat, AT_FDCWD, ARG(0), ARG(1), 0),
    SAME_AS(lstat, newfstatat, AT_FDCWD, ARG(0), ARG(1), AT_SYMLINK_NOFOLLOW),
    CALL(newfstatat, status_stat),
    CALL(fstat, status_fstat),
    CALL(statx, status_statx),
    CALL(statfs, status_file_system),
    CALL(fstatfs, status_file_system),
    SAME_AS(access, faccessat2, AT_FDCWD, ARG(0), ARG(1), 0),
    SAME_AS(faccessat, faccessat2, ARG(0), ARG(1), ARG(2), 0),
    CALL(faccessat2, status_access),
    SAME_AS(readlink, readlinkat, AT_FDCWD, ARG(0), ARG(1), ARG(2)),
    CALL(readlinkat, status_read_link),
    SAME_AS(chmod, fchmodat2, AT_FDCWD, ARG(0), ARG(1), 0),
    SAME_AS(fchmod, fchmodat2, ARG(0), 0, ARG(1), AT_EMPTY_PATH),
    SAME_AS(fchmodat, fchmodat2, ARG(0), ARG(1), ARG(2), 0),
    CALL(fchmodat2, status_change_mode),
    SAME_AS(chown, fchownat, AT_FDCWD, ARG(0), ARG(1), ARG(2), 0),
    SAME_AS(lchown, fchownat, AT_FDCWD, ARG(0), ARG(1), ARG(2), AT_SYMLINK_NOFOLLOW),
    SAME_AS(fchown, fchownat, ARG(0), 0, ARG(1), ARG(2), AT_EMPTY_PATH),
    CALL(fchownat, status_change_owner),
    CALL(utimensat, status_change_times),
    CALL(utime, refuse_as_unknown), /* libc uses utimensat for these */
    CALL(utimes, refuse_as_unknown),
    CALL(getxattr, status_get_attributes),
    CALL(lgetxattr, status_get_attributes),
    CALL(fgetxattr, status_get_attributes),
    CALL(listxattr, status_get_attributes),
    CALL(llistxattr, status_get_attributes),
    CALL(flistxattr, status_get_attributes),
    CALL(setxattr, refuse),
    CALL(lsetxattr, refuse),
    CALL(fsetxattr, refuse),
    CALL(removexattr, refuse),
    CALL(lremovexattr, refuse),
    CALL(fremovexattr, refuse),

    /* Memory */
    CALL(mmap, mappings_map),
    CALL(mremap, mappings_remap),
    CALL(munmap, mappings_unmap),
    CALL(mprotect, mappings_protect),
    CALL(madvise, mappings_advise),
    CALL(brk, mappings_keep_break),
    CALL(mincore, call_pass),
    CALL(msync, succeed),
    CALL(mlock, succeed),
    CALL(mlock2, succeed),
    CALL(munlock, succeed),
    CALL(mlockall, succeed),
    CALL(munlockall, succeed),
    CALL(shmget, refuse),
    CALL(shmat, refuse),

    /* Waiting */
    SAME_AS(nanosleep, clock_nanosleep, CLOCK_MONOTONIC, 0, ARG(0), ARG(1)),
    CALL(clock_nanosleep, waits_sleep),
    CALL(futex, waits_futex),
    CALL(poll, waits_poll),
    CALL(ppoll, waits_ppoll),
    CALL(select, call_pass_waiting),
    CALL(pselect6, waits_pselect),
    CALL(epoll_wait, waits_epoll),
    CALL(epoll_pwait, waits_epoll),
    CALL(pause, call_pass_waiting),
    CALL(rt_sigtimedwait, waits_signal),
    CALL(sched_yield, call_pass),

    /* Signals and timers */
    CALL(rt_sigaction, signals_change_action),
    WITH_CONTEXT(rt_sigprocmask, signals_change_mask),
    CALL(rt_sigpending, call_pass),
    CALL(rt_sigsuspend, refuse_as_unknown),
    CALL(sigaltstack, signals_alternate_stack),
    WITH_CONTEXT(kill, process_signal),
    WITH_CONTEXT(tkill, process_signal),
    WITH_CONTEXT(tgkill, process_signal),
    CALL(rt_sigqueueinfo, refuse),
    WITH_CONTEXT(alarm, timers_alarm),
    WITH_CONTEXT(setitimer, timers_set_interval),
    CALL(getitimer, timers_get_interval),
    CALL(timer_create, timers_create),
    WITH_CONTEXT(timer_settime, timers_set),
    CALL(timer_gettime, timers_get),
    CALL(timer_getoverrun, timers_get_overrun),
    CALL(timer_delete, timers_delete),

    /* Processes and threads */
    CALL(exit, process_exit),
    CALL(exit_group, process_exit),
    WITH_CONTEXT(clone, process_clone),
    WITH_CONTEXT(clone3, deny_existence),
    WITH_CONTEXT(fork, refuse),
    WITH_CONTEXT(vfork, refuse),
    CALL(execve, refuse),
    CALL(execveat, refuse),
    CALL(wait4, process_wait),
    CALL(waitid, process_wait),
    CALL(setsid, refuse),
    CALL(setpgid, refuse),
    CALL(setuid, refuse),
    CALL(setgid, refuse),
    CALL(chroot, refuse),
    CALL(set_robust_list, pass_for_good),
    CALL(set_tid_address, pass_for_good),
    CALL(rseq, pass_for_good),
    CALL(membarrier, pass_for_good),

    /* Settings of the process */
    CALL(getpid, process_get_id),
    CALL(getppid, process_get_id),
    CALL(gettid, process_get_id),
    CALL(umask, process_umask),
    SAME_AS(getrlimit, prlimit64, 0, ARG(0), 0, ARG(1)),
    SAME_AS(setrlimit, prlimit64, 0, ARG(0), ARG(1), 0),
    CALL(prlimit64, process_limit),
    CALL(sched_getaffinity, process_get_affinity),
    CALL(sched_setaffinity, process_set_affinity),
    CALL(prctl, process_control),
    CALL(setpriority, succeed),

    /* Questions */
    CALL(getuid, call_pass),
    CALL(geteuid, call_pass),
    CALL(getgid, call_pass),
    CALL(getegid, call_pass),
    CALL(getresuid, call_pass),
    CALL(getresgid, call_pass),
    CALL(getgroups, call_pass),
    CALL(capget, call_pass),
    CALL(getpgrp, call_pass),
    CALL(getpgid, call_pass),
    CALL(getsid, call_pass),
    CALL(getcpu, call_pass),
    CALL(getpriority, call_pass),
    CALL(getrusage, call_pass),
    CALL(gettimeofday, call_pass),
    CALL(clock_gettime, call_pass),
    CALL(clock_getres, call_pass),
    CALL(time, call_pass),
    CALL(times, call_pass),
    CALL(uname, call_pass),
    CALL(sysinfo, call_pass),
    CALL(get_mempolicy, call_pass),
    CALL(sched_getparam, call_pass),
    CALL(sched_getscheduler, call_pass),
    CALL(sched_get_priority_min, call_pass),
    CALL(sched_get_priority_max, call_pass),
    CALL(sched_rr_get_interval, call_pass),
    CALL(getrandom, pass_filling_buffer),
};

static const Row *find_row(long number)
{
    if (number < 0 || (size_t)number >= COUNT_OF(rows) || !rows[number].name)
        return NULL;
    return &rows[number];
}

static void generalize(Syscall *call, const Row *row)
{
    Syscall special = *call;
    call->number = row->general;
    for (size_t i = 0; i < COUNT_OF(row->general_args); i++) {
        int arg = row->general_args[i];
        call->args[i] = arg >= FIRST_ARG ? special.args[arg - FIRST_ARG] : arg;
    }
}

long table_handle(Syscall *call)
{
    const Row *row = find_row(call->number);
    if (!row)
        return refuse_as_unknown(call);
    call->name = row->name;
    if (!row->handle)
        generalize(call, row);
    return rows[call->number].handle(call);
}

bool table_needs_context(long number)
{
    const Row *row = find_row(number);
    return !row || row->needs_context;
}

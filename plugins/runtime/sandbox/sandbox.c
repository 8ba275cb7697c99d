#include "plugins/runtime/sandbox/sandbox.h"

#include <errno.h>
#include <linux/audit.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "plugins/runtime/arena.h"
#include "plugins/runtime/faults.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/files.h"
#include "plugins/runtime/sandbox/filter.h"
#include "plugins/runtime/sandbox/io.h"
#include "plugins/runtime/sandbox/mappings.h"
#include "plugins/runtime/sandbox/paths.h"
#include "plugins/runtime/sandbox/signals.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/watchdog.h"

#define STRUCT_BYTES_MAX 512 /* no system call that is passed on fills a larger struct */

static KEPT_STRUCT
{
    atomic_flag busy; /* one thread at a time changes the stand-ins */
    bool used;
    bool threaded;
    long pid; /* the frozen host's, which its forked executors go on giving */
    long tid;
    long parent;
}
sandbox KEPT;

static void lock(void)
{
    shadow_hold();
    /* A leak check stops the other threads wherever they are, with the lock too. */
    while (atomic_flag_test_and_set(&sandbox.busy) && sandbox.threaded && !faults_reporting())
        SYS(sched_yield, 0);
}

static void unlock(void)
{
    atomic_flag_clear(&sandbox.busy);
    shadow_release();
}

static long invoke(const Syscall *call)
{
    const long *args = call->args;
    return sys_call(call->number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

/* The kernel fails on a page that the rewind protects. Any argument may point at one. */
static bool open_arguments(const Syscall *call)
{
    if (!rewind_is_exact())
        return false;
    for (size_t i = 0; i < COUNT_OF(call->args); i++)
        rewind_open((uintptr_t)call->args[i], STRUCT_BYTES_MAX);
    return true;
}

long call_pass(const Syscall *call)
{
    long result = invoke(call);
    if (result == -EFAULT && open_arguments(call))
        result = invoke(call);
    if (result == -EFAULT && rewind_is_exact())
        result = call_pass_for_good(call, "has the kernel write to memory that was not foreseen");
    return result;
}

long call_pass_waiting(const Syscall *call)
{
    open_arguments(call);
    unlock();
    watchdog_set_waiting(true);
    long result;
    while ((result = invoke(call)) == -EINTR)
        ;
    watchdog_set_waiting(false);
    lock();
    return result;
}

long call_pass_for_good(const Syscall *call, const char *reason)
{
    rewind_give_up(reason);
    return invoke(call);
}

/* The watchdog's ticks interrupt a wait, which must then go on with the time that is left. */
static long wait_for(Syscall *call, int timeout_arg)
{
    struct timespec left;
    if (call->args[timeout_arg]) {
        left = *(const struct timespec *)call->args[timeout_arg];
        call->args[timeout_arg] = (long)&left;
    }
    if (call->number == SYS_nanosleep || call->number == SYS_clock_nanosleep)
        call->args[timeout_arg + 1] = (long)&left;
    return call_pass_waiting(call);
}

static long start_thread(const Syscall *call)
{
    if (!(call->args[0] & CLONE_THREAD) && !faults_reporting())
        return -EPERM;
    rewind_give_up("starts a thread");
    arena_close();
    sandbox.threaded = true;
    /* The new thread has a stack of its own, so it cannot return through this handler. */
    greg_t *registers = call->context->uc_mcontext.gregs;
    sys_retry_at((uintptr_t)registers[REG_RIP]);
    registers[REG_RIP] = (greg_t)sys_retry_code;
    return call->number;
}

static long leave(const Syscall *call)
{
    if (call->number == SYS_exit && sandbox.threaded) {
        unlock();
        return invoke(call);
    }
    shadow_end(faults_reporting() ? OUTCOME_CRASHED : OUTCOME_EXITED, 0);
}

static long own_thread_id(void)
{
    long id = SYS(gettid, 0);
    return runtime_request->mode == REQUEST_FREEZE && id == SYS(getpid, 0) ? sandbox.tid : id;
}

static long signal_self(Syscall *call)
{
    int target_args = call->number == SYS_tgkill ? 2 : 1;
    long thread = call->args[target_args - 1];
    if (call->number != SYS_tkill && (int)call->args[0] != sandbox.pid)
        return -EPERM;
    if (call->number == SYS_kill || (int)thread == sandbox.tid)
        thread = runtime_request->mode == REQUEST_FREEZE ? SYS(getpid, 0) : sandbox.tid;
    return signals_raise(call, thread, (int)call->args[target_args]);
}

static long handle_process_call(Syscall *call)
{
    switch (call->number) {
    case SYS_getpid:
        return faults_reporting() ? invoke(call) : sandbox.pid;
    case SYS_getppid:
        return faults_reporting() ? invoke(call) : sandbox.parent;
    case SYS_gettid:
        return own_thread_id();
    case SYS_exit:
    case SYS_exit_group:
        return leave(call);
    case SYS_clone:
        return start_thread(call);
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
        return signal_self(call);
    case SYS_wait4:
    case SYS_waitid:
        return faults_reporting() ? call_pass_waiting(call) : -ECHILD;
    case SYS_prlimit64:
        return call->args[2] ? 0 : call_pass(call);
    case SYS_prctl:
        return faults_reporting() || call->args[0] == PR_GET_NAME ? call_pass(call) : 0;
    case SYS_chdir:
    case SYS_fchdir:
        return call_pass_for_good(call, "changes the working folder");
    case SYS_umask:
    case SYS_set_robust_list:
    case SYS_set_tid_address:
    case SYS_rseq:
    case SYS_membarrier:
        return call_pass_for_good(call, "changes the kernel's state of the process");
    case SYS_fork:
    case SYS_vfork:
    case SYS_execve:
    case SYS_execveat:
    case SYS_socket:
        return -EPERM;
    default:
        return faults_reporting() ? call_pass(call) : -ENOSYS;
    }
}

static long handle(Syscall *call)
{
    switch (call->number) {
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
    case SYS_getresuid:
    case SYS_getresgid:
    case SYS_getgroups:
    case SYS_getpgrp:
    case SYS_getpgid:
    case SYS_getsid:
    case SYS_getcwd:
    case SYS_getcpu:
    case SYS_getpriority:
    case SYS_getrlimit:
    case SYS_getrusage:
    case SYS_gettimeofday:
    case SYS_clock_gettime:
    case SYS_clock_getres:
    case SYS_time:
    case SYS_times:
    case SYS_uname:
    case SYS_sysinfo:
    case SYS_sched_getaffinity:
    case SYS_sched_getparam:
    case SYS_sched_getscheduler:
    case SYS_sched_get_priority_min:
    case SYS_sched_get_priority_max:
    case SYS_sched_yield:
        return call_pass(call);
    case SYS_getrandom:
        rewind_open((uintptr_t)call->args[0], (size_t)call->args[1]);
        return call_pass(call);
    case SYS_setrlimit:
    case SYS_setpriority:
    case SYS_sched_setaffinity:
    case SYS_sync:
        return 0;
    case SYS_nanosleep:
        return wait_for(call, 0);
    case SYS_clock_nanosleep:
        return wait_for(call, 2);
    case SYS_futex:
    case SYS_pause:
        return call_pass_waiting(call);
    default:
        break;
    }
    long result;
    if (io_handle(call, &result) || mappings_handle(call, &result) ||
        signals_handle(call, &result) || paths_handle(call, &result))
        return result;
    return handle_process_call(call);
}

static void on_trap(int number, siginfo_t *info, void *data)
{
    (void)number;
    ucontext_t *context = data;
    greg_t *registers = context->uc_mcontext.gregs;
    Syscall call = {info->si_syscall,
                    {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10],
                     registers[REG_R8], registers[REG_R9]},
                    context};
    sandbox.used = true;
    lock();
    registers[REG_RAX] = info->si_arch == AUDIT_ARCH_X86_64 ? handle(&call) : -ENOSYS;
    unlock();
}

const char *sandbox_enter(bool threaded)
{
    sandbox.threaded = threaded;
    sandbox.pid = SYS(getpid, 0);
    sandbox.tid = SYS(gettid, 0);
    sandbox.parent = SYS(getppid, 0);
    /* Stand-ins for files are memory, so they count against the same limit. */
    SYS(prlimit64, 0, RLIMIT_FSIZE,
        &((struct rlimit){runtime_request->memory_limit, runtime_request->memory_limit}), NULL);
    files_prepare();
    mappings_prepare();
    signals_prepare();
    sys_handle(SIGSYS, on_trap, 0);
    filter_install_backstop();
    return filter_install(threaded) ? NULL : "the kernel refuses a seccomp filter";
}

void sandbox_undo(bool abruptly)
{
    if (sandbox.used) {
        atomic_flag_clear(&sandbox.busy);
        mappings_undo();
    }
    descriptors_undo();
    files_undo();
    if (sandbox.used || abruptly)
        signals_undo(abruptly);
    sandbox.used = false;
}

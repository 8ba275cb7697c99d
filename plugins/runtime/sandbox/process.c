#include "plugins/runtime/sandbox/process.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "plugins/runtime/arena.h"
#include "plugins/runtime/faults.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/signals.h"
#include "plugins/runtime/shadow.h"

#define THREAD_NAME_BYTES 16

typedef struct {
    mode_t file_mask;
    cpu_set_t cpus;
    struct rlimit limits[RLIM_NLIMITS];
    char name[THREAD_NAME_BYTES];
} Settings;

static KEPT_STRUCT
{
    long pid; /* the frozen host's, which its forked executors go on giving */
    long tid;
    long parent;
    long cpus_size; /* of the kernel's set */
    Settings at_point;
    Settings now;
    bool changed;
}
process KEPT;

void process_prepare(void)
{
    process.pid = SYS(getpid, 0);
    process.tid = SYS(gettid, 0);
    process.parent = SYS(getppid, 0);
    Settings *settings = &process.at_point;
    settings->file_mask = (mode_t)SYS(umask, 0);
    SYS(umask, settings->file_mask);
    process.cpus_size = SYS(sched_getaffinity, 0, sizeof settings->cpus, &settings->cpus);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        SYS(prlimit64, 0, resource, NULL, &settings->limits[resource]);
    SYS(prctl, PR_GET_NAME, settings->name);
    process.now = *settings;
}

static Settings *change_settings(void)
{
    process.changed = true;
    return &process.now;
}

void process_undo(void)
{
    if (process.changed)
        process.now = process.at_point;
    process.changed = false;
}

long process_exit(Syscall *call)
{
    if (call->number == SYS_exit && call_has_threads()) {
        call_unlock();
        return call_pass(call);
    }
    shadow_end(faults_reporting() ? OUTCOME_CRASHED : OUTCOME_EXITED, 0);
}

long process_clone(Syscall *call)
{
    if (!(call->args[0] & CLONE_THREAD) && !faults_reporting())
        return call_refuse(call, EPERM);
    rewind_give_up("starts a thread");
    arena_close();
    call_note_thread();
    /* The new thread has a stack of its own, so it cannot return through this handler. */
    greg_t *registers = call->context->uc_mcontext.gregs;
    sys_retry_at((uintptr_t)registers[REG_RIP]);
    registers[REG_RIP] = (greg_t)sys_retry_code;
    return call->number;
}

/* The host's children are not an executor's. */
long process_wait(Syscall *call)
{
    return faults_reporting() ? call_pass_waiting(call) : call_refuse(call, ECHILD);
}

static bool is_forked(void)
{
    return runtime_request->mode == REQUEST_FREEZE;
}

long process_real_thread(long id)
{
    return is_forked() && id == process.tid ? SYS(getpid, 0) : id;
}

long process_get_id(Syscall *call)
{
    if (call->number == SYS_gettid) {
        long id = call_pass(call);
        return is_forked() && id == SYS(getpid, 0) ? process.tid : id;
    }
    if (faults_reporting())
        return call_pass(call);
    return call->number == SYS_getpid ? process.pid : process.parent;
}

long process_signal(Syscall *call)
{
    const long *args = call->args;
    if (call->number != SYS_tkill && (int)args[0] != process.pid)
        return call_refuse(call, EPERM);
    long thread = SIGNALS_ANY_THREAD;
    int number = (int)args[1];
    if (call->number == SYS_tkill) {
        thread = process_real_thread((int)args[0]);
    } else if (call->number == SYS_tgkill) {
        thread = process_real_thread((int)args[1]);
        number = (int)args[2];
    }
    if (number < 0 || number > SIGNAL_MAX)
        return -EINVAL;
    if (thread != SIGNALS_ANY_THREAD && SYS(tgkill, SYS(getpid, 0), thread, 0) < 0)
        return call->number == SYS_tkill ? call_refuse(call, EPERM) : -ESRCH;
    if (number > 0)
        signals_send(call->context, thread, &(siginfo_t){.si_signo = number});
    return 0;
}

mode_t process_file_mask(void)
{
    return process.now.file_mask;
}

long process_umask(Syscall *call)
{
    mode_t before = process.now.file_mask;
    change_settings()->file_mask = (mode_t)call->args[0] & 0777;
    return before;
}

static bool is_self(long id)
{
    return (int)id == 0 || (int)id == process.pid || (int)id == process.tid;
}

long process_limit(Syscall *call)
{
    unsigned resource = (unsigned)call->args[1];
    if (!is_self(call->args[0]))
        return call_refuse(call, EPERM);
    if (resource >= RLIM_NLIMITS)
        return -EINVAL;
    struct rlimit before = process.now.limits[resource];
    if (call->args[2]) {
        struct rlimit wanted;
        if (call_read(&wanted, call->args[2], sizeof wanted) < 0)
            return -EFAULT;
        if (wanted.rlim_cur > wanted.rlim_max)
            return -EINVAL;
        /* Nothing enforces the new limit. */
        if (wanted.rlim_cur != before.rlim_cur && resource != RLIMIT_CORE)
            call_note_inexact(call);
        change_settings()->limits[resource] = wanted;
    }
    return call->args[3] ? call_write(call->args[3], &before, sizeof before) : 0;
}

/* An executor is bound to the core of its client, which is not for the host to know. */
long process_get_affinity(Syscall *call)
{
    if (process.cpus_size < 0 || (long)(unsigned)call->args[1] < process.cpus_size)
        return call_pass(call);
    long error = call_write(call->args[2], &process.now.cpus, (size_t)process.cpus_size);
    return error ? error : process.cpus_size;
}

long process_set_affinity(Syscall *call)
{
    cpu_set_t wanted = {0};
    size_t size = (unsigned)call->args[1];
    if (call_read(&wanted, call->args[2], size < sizeof wanted ? size : sizeof wanted) < 0)
        return -EFAULT;
    if (is_self(call->args[0]) && !call_has_threads())
        change_settings()->cpus = wanted;
    return 0;
}

static long change_name(const Syscall *call)
{
    char *name = change_settings()->name;
    sys_fill(name, 0, THREAD_NAME_BYTES);
    for (size_t i = 0; i + 1 < THREAD_NAME_BYTES && (i == 0 || name[i - 1]); i++) {
        if (call_read(&name[i], call->args[1] + (long)i, 1) < 0)
            return -EFAULT;
    }
    return 0;
}

long process_control(Syscall *call)
{
    if (faults_reporting())
        return call_pass(call);
    switch ((int)call->args[0]) {
    case PR_GET_NAME:
        if (call_has_threads())
            return call_pass(call);
        return call_write(call->args[1], process.now.name, THREAD_NAME_BYTES);
    case PR_SET_NAME:
        return call_has_threads() ? call_pass(call) : change_name(call);
    case PR_GET_DUMPABLE:
    case PR_CAPBSET_READ:
    case PR_GET_TIMERSLACK:
        return call_pass(call);
    case PR_SET_DUMPABLE:
    case PR_SET_PDEATHSIG:
    case PR_SET_PTRACER:
    case PR_SET_TIMERSLACK:
    case PR_SET_VMA:
        return 0;
    default:
        return call_refuse(call, EINVAL);
    }
}

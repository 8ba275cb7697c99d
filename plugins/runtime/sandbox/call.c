#include "plugins/runtime/sandbox/call.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/timers.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/watchdog.h"

#define STRUCT_BYTES_MAX 512 /* no system call that is passed on fills a larger struct */

static KEPT_STRUCT
{
    atomic_flag busy;
    bool made;
    bool threaded;
    char first_inexact[REQUEST_CALL_NAME_MAX];
}
calls KEPT;

void call_lock(void)
{
    shadow_hold();
    /* A leak check stops the other threads wherever they are, with the lock too. */
    while (atomic_flag_test_and_set(&calls.busy) && calls.threaded && !faults_reporting())
        SYS(sched_yield, 0);
    calls.made = true;
}

void call_unlock(void)
{
    atomic_flag_clear_explicit(&calls.busy, memory_order_release);
    shadow_release();
}

void call_note_thread(void)
{
    calls.threaded = true;
}

bool call_has_threads(void)
{
    return calls.threaded;
}

bool call_reset(void)
{
    bool made = calls.made;
    calls.made = false;
    calls.first_inexact[0] = '\0';
    atomic_flag_clear_explicit(&calls.busy, memory_order_relaxed);
    return made;
}

long call_read(void *to, long address, size_t size)
{
    return sys_copy_checked(to, (const void *)address, size) == size ? 0 : -EFAULT;
}

long call_write(long address, const void *from, size_t size)
{
    return sys_copy_checked((void *)address, from, size) == size ? 0 : -EFAULT;
}

static long invoke(const Syscall *call)
{
    const long *args = call->args;
    return sys_call(call->number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

/* The kernel fails on a page that the rewind protects. Any argument may point at one. */
static void open_arguments(const Syscall *call)
{
    for (size_t i = 0; i < COUNT_OF(call->args); i++)
        rewind_open((uintptr_t)call->args[i], STRUCT_BYTES_MAX);
}

long call_pass(Syscall *call)
{
    long result = invoke(call);
    if (result == -EFAULT && rewind_is_exact()) {
        open_arguments(call);
        result = invoke(call);
    }
    if (result == -EFAULT && rewind_is_exact())
        result = call_pass_for_good(call, "has the kernel write to memory that was not foreseen");
    return result;
}

long call_pass_for_good(Syscall *call, const char *reason)
{
    rewind_give_up(reason);
    return invoke(call);
}

static long invoke_unlocked(const Syscall *call)
{
    call_unlock();
    watchdog_set_waiting(true);
    long result = invoke(call);
    watchdog_set_waiting(false);
    call_lock();
    return result;
}

/* Whatever SA_RESTART says, a signal's handler ends a sleep and a wait for events. */
static bool can_restart(const Syscall *call)
{
    switch (call->number) {
    case SYS_pause:
    case SYS_select:
    case SYS_pselect6:
    case SYS_ppoll:
    case SYS_clock_nanosleep:
    case SYS_rt_sigtimedwait:
        return false;
    default:
        return true;
    }
}

/* The watchdog's ticks interrupt a wait too. The host must not notice those. */
long call_pass_waiting_for(Syscall *call, struct timespec *left)
{
    open_arguments(call);
    uint64_t deadline = left ? sys_clock(CLOCK_MONOTONIC) + sys_nanoseconds(*left) : 0;
    for (;;) {
        long result = invoke_unlocked(call);
        if (result != -EINTR)
            return result;
        if (left) {
            uint64_t now = sys_clock(CLOCK_MONOTONIC);
            *left = sys_timespec(deadline > now ? deadline - now : 0);
        }
        SignalEffect effect = timers_fire(call->context);
        if (effect == SIGNAL_RESTARTS && !left && can_restart(call))
            return CALL_RESTART;
        if (effect != SIGNAL_UNNOTICED)
            return -EINTR;
    }
}

long call_pass_waiting(Syscall *call)
{
    return call_pass_waiting_for(call, NULL);
}

void call_note_inexact(const Syscall *call)
{
    if (calls.first_inexact[0] || faults_reporting())
        return;
    if (call->name)
        snprintf(calls.first_inexact, sizeof calls.first_inexact, "%s", call->name);
    else
        snprintf(calls.first_inexact, sizeof calls.first_inexact, "number %ld", call->number);
}

long call_refuse(const Syscall *call, int error)
{
    call_note_inexact(call);
    return -error;
}

const char *call_first_inexact(void)
{
    return calls.first_inexact;
}

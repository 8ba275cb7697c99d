#include "plugins/runtime/sandbox/waits.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>

#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/control.h"
#include "plugins/runtime/sandbox/signals.h"

#define NANOSECONDS_A_MILLISECOND 1000000

/* For a call whose argument number `arg` is NULL or points at a duration. `left` gets the rest. */
static long wait_at_most(Syscall *call, int arg, struct timespec *left)
{
    if (!call->args[arg])
        return call_pass_waiting(call);
    if (call_read(left, call->args[arg], sizeof *left) < 0)
        return -EFAULT;
    call->args[arg] = (long)left;
    return call_pass_waiting_for(call, left);
}

long waits_sleep(Syscall *call)
{
    if (call->args[1] & TIMER_ABSTIME)
        return call_pass_waiting(call);
    long rest_address = call->args[3];
    call->args[3] = 0;
    struct timespec left;
    long result = wait_at_most(call, 2, &left);
    if (result == -EINTR && rest_address)
        call_write(rest_address, &left, sizeof left);
    return result;
}

long waits_futex(Syscall *call)
{
    /* The other operations take a deadline, or no time at all. */
    struct timespec left;
    if ((call->args[1] & FUTEX_CMD_MASK) == FUTEX_WAIT)
        return wait_at_most(call, 3, &left);
    return call_pass_waiting(call);
}

long waits_signal(Syscall *call)
{
    uint64_t wanted;
    if (call_read(&wanted, call->args[0], sizeof wanted) < 0)
        return -EFAULT;
    wanted &= ~SIGNALS_RESERVED;
    call->args[0] = (long)&wanted;
    struct timespec left;
    return wait_at_most(call, 2, &left);
}

/* With a mask the host waits for a signal that it has blocked. That one would never arrive. */
static void ignore_mask(Syscall *call, long mask_address)
{
    if (mask_address)
        call_note_inexact(call);
}

long waits_ppoll(Syscall *call)
{
    ignore_mask(call, call->args[3]);
    call->args[3] = 0;
    rewind_open((uintptr_t)call->args[0], (size_t)call->args[1] * sizeof(struct pollfd));
    struct timespec left;
    return wait_at_most(call, 2, &left);
}

static long poll_for(const Syscall *call, long descriptors, long count, int milliseconds)
{
    struct timespec time = sys_timespec((uint64_t)milliseconds * NANOSECONDS_A_MILLISECOND);
    Syscall general = {
        .number = SYS_ppoll,
        .args = {descriptors, count, milliseconds < 0 ? 0 : (long)&time},
        .context = call->context,
        .name = call->name,
    };
    return waits_ppoll(&general);
}

long waits_poll(Syscall *call)
{
    return poll_for(call, call->args[0], call->args[1], (int)call->args[2]);
}

/* The kernel updates the time itself. */
long waits_pselect(Syscall *call)
{
    long mask_address = 0;
    if (call->args[5] && call_read(&mask_address, call->args[5], sizeof mask_address) < 0)
        return -EFAULT;
    ignore_mask(call, mask_address);
    call->args[5] = 0;
    return call_pass_waiting(call);
}

long waits_epoll(Syscall *call)
{
    if (control_check_open(call) < 0)
        return -EBADF;
    if (call->number == SYS_epoll_pwait)
        ignore_mask(call, call->args[4]);
    struct pollfd events = {(int)call->args[0], POLLIN, 0};
    long ready = poll_for(call, (long)&events, 1, (int)call->args[3]);
    if (ready < 0)
        return ready;
    rewind_open((uintptr_t)call->args[1], (unsigned)call->args[2] * sizeof(struct epoll_event));
    call->number = SYS_epoll_wait;
    call->args[3] = 0;
    return control_pass_private(call);
}

#include "plugins/runtime/sandbox/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"

/* The buffers of a call that reads or writes. `one` is room for a lone buffer. */
static const struct iovec *buffers_of(const Syscall *call, struct iovec *one, size_t *count)
{
    switch (call->number) {
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_pwritev:
        *count = (size_t)call->args[2];
        return (const struct iovec *)call->args[1];
    case SYS_recvmsg:
    case SYS_sendmsg:
        *count = ((const struct msghdr *)call->args[1])->msg_iovlen;
        return ((const struct msghdr *)call->args[1])->msg_iov;
    default:
        *count = 1;
        *one = (struct iovec){(void *)call->args[1], (size_t)call->args[2]};
        return one;
    }
}

static long take_in(const Syscall *call)
{
    if (!descriptors_make_private((int)call->args[0]))
        return -EBADF;
    struct iovec one;
    size_t count;
    const struct iovec *buffers = buffers_of(call, &one, &count);
    for (size_t i = 0; i < count; i++)
        rewind_open((uintptr_t)buffers[i].iov_base, buffers[i].iov_len);
    return call_pass_waiting(call);
}

static bool names_a_peer(const Syscall *call)
{
    return (call->number == SYS_sendto && call->args[4]) ||
           (call->number == SYS_sendmsg && ((const struct msghdr *)call->args[1])->msg_name);
}

static long put_out(const Syscall *call)
{
    int fd = (int)call->args[0];
    if (fd != STDERR_FILENO && !descriptors_is_sink(fd) && !names_a_peer(call))
        return descriptors_make_private(fd) ? call_pass_waiting(call) : -EBADF;
    struct iovec one;
    size_t count;
    const struct iovec *buffers = buffers_of(call, &one, &count);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (fd == STDERR_FILENO)
            descriptors_echo(buffers[i].iov_base, buffers[i].iov_len);
        total += buffers[i].iov_len;
    }
    return (long)total;
}

static long on_private(const Syscall *call, int arg)
{
    return descriptors_make_private((int)call->args[arg]) ? call_pass(call) : -EBADF;
}

static long between_private(const Syscall *call, int other_arg)
{
    return descriptors_make_private((int)call->args[other_arg]) ? on_private(call, 0) : -EBADF;
}

static long duplicate_onto(const Syscall *call)
{
    if (!descriptors_make_private((int)call->args[0]) || !descriptors_set_aside((int)call->args[1]))
        return -EBADF;
    return descriptors_opened(call_pass(call));
}

static long control(const Syscall *call)
{
    switch (call->args[1]) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return descriptors_opened(on_private(call, 0));
    case F_GETFD:
    case F_GETFL:
    case F_GETLK:
        return call_pass(call);
    case F_SETFD:
    case F_SETFL:
        return descriptors_is_sink((int)call->args[0]) ? 0 : on_private(call, 0);
    default:
        /* Locks and leases would be felt by other processes. */
        return 0;
    }
}

static long open_pair(const Syscall *call, int arg)
{
    long result = call_pass(call);
    for (int i = 0; result == 0 && i < 2; i++)
        descriptors_opened(((const int *)call->args[arg])[i]);
    return result;
}

/* Only ppoll and pselect say how much time is left when the watchdog's tick interrupts them. */
static long poll_descriptors(const Syscall *call)
{
    struct timespec left = {(int)call->args[2] / 1000, (int)call->args[2] % 1000 * 1000000L};
    bool endless = call->number == SYS_poll ? (int)call->args[2] < 0 : !call->args[2];
    if (call->number == SYS_ppoll && !endless)
        left = *(const struct timespec *)call->args[2];
    rewind_open((uintptr_t)call->args[0], (size_t)call->args[1] * sizeof(struct pollfd));
    return call_pass_waiting(
        &(Syscall){SYS_ppoll, {call->args[0], call->args[1], endless ? 0 : (long)&left}, NULL});
}

static long await_events(Syscall *call)
{
    struct pollfd events = {(int)call->args[0], POLLIN, 0};
    if (!descriptors_make_private(events.fd))
        return -EBADF;
    poll_descriptors(&(Syscall){SYS_poll, {(long)&events, 1, call->args[3]}, NULL});
    call->number = SYS_epoll_wait;
    call->args[3] = 0;
    return call_pass(call);
}

static bool handle_transfer(Syscall *call, long *result)
{
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_getdents:
    case SYS_getdents64:
        *result = take_in(call);
        return true;
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_sendto:
    case SYS_sendmsg:
        *result = put_out(call);
        return true;
    case SYS_sendfile:
        *result = between_private(call, 1);
        return true;
    case SYS_poll:
    case SYS_ppoll:
        *result = poll_descriptors(call);
        return true;
    case SYS_select:
    case SYS_pselect6:
        call->args[5] = 0;
        *result = call_pass_waiting(call);
        return true;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        *result = await_events(call);
        return true;
    default:
        return false;
    }
}

static bool handle_lifetime(const Syscall *call, long *result)
{
    switch (call->number) {
    case SYS_close:
        *result = descriptors_set_aside((int)call->args[0]) ? call_pass(call) : -EBADF;
        return true;
    case SYS_dup:
        *result = descriptors_opened(on_private(call, 0));
        return true;
    case SYS_dup2:
    case SYS_dup3:
        *result = duplicate_onto(call);
        return true;
    case SYS_fcntl:
        *result = control(call);
        return true;
    case SYS_pipe:
    case SYS_pipe2:
        *result = open_pair(call, 0);
        return true;
    case SYS_socketpair:
        *result = open_pair(call, 3);
        return true;
    case SYS_eventfd2:
    case SYS_epoll_create:
    case SYS_epoll_create1:
    case SYS_memfd_create:
    case SYS_timerfd_create:
        *result = descriptors_opened(call_pass(call));
        return true;
    default:
        return false;
    }
}

bool io_handle(Syscall *call, long *result)
{
    switch (call->number) {
    case SYS_lseek:
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_epoll_ctl:
    case SYS_timerfd_settime:
    case SYS_timerfd_gettime:
        *result = on_private(call, 0);
        return true;
    case SYS_fstat:
    case SYS_fstatfs:
    case SYS_getsockopt:
    case SYS_getsockname:
    case SYS_getpeername:
        *result = call_pass(call);
        return true;
    case SYS_ioctl:
        *result = call->args[1] == FIONREAD ? on_private(call, 0) : -ENOTTY;
        return true;
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_fadvise64:
    case SYS_flock:
    case SYS_fchmod:
    case SYS_fchown:
    case SYS_setsockopt:
    case SYS_shutdown:
        *result = 0;
        return true;
    case SYS_connect:
    case SYS_bind:
    case SYS_listen:
    case SYS_accept:
    case SYS_accept4:
        *result = -EPERM;
        return true;
    default:
        return handle_transfer(call, result) || handle_lifetime(call, result);
    }
}

#include "plugins/runtime/sandbox/control.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/places.h"

#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK | O_DIRECT | O_NOATIME)

long control_open(Syscall *call)
{
    return descriptors_opened(call_pass(call), (Descriptor){0});
}

long control_open_pair(Syscall *call)
{
    long result = call_pass(call);
    const int *pair = (const int *)call->args[call->number == SYS_socketpair ? 3 : 0];
    if (result == 0) {
        descriptors_opened(pair[0], (Descriptor){0});
        descriptors_opened(pair[1], (Descriptor){0});
    }
    return result;
}

long control_pass_private(Syscall *call)
{
    const Descriptor *descriptor = descriptors_use((int)call->args[0]);
    if (!descriptor)
        return -EBADF;
    if (descriptor->is_lost)
        call_note_inexact(call);
    return call_pass(call);
}

long control_check_open(Syscall *call)
{
    return descriptors_use((int)call->args[0]) ? 0 : -EBADF;
}

long control_close(Syscall *call)
{
    int fd = (int)call->args[0];
    if (!descriptors_set_aside(fd))
        return -EBADF;
    long result = call_pass(call);
    if (result != -EBADF)
        descriptors_closed(fd);
    return result;
}

long control_duplicate(Syscall *call)
{
    const Descriptor *original = descriptors_use((int)call->args[0]);
    return original ? descriptors_opened(call_pass(call), *original) : -EBADF;
}

long control_duplicate_onto(Syscall *call)
{
    if (!descriptors_use((int)call->args[0]))
        return -EBADF;
    /* The target may be the host's, and must be usable still if the call fails. */
    descriptors_use((int)call->args[1]);
    if (!descriptors_set_aside((int)call->args[1]))
        return call_refuse(call, EBADF);
    return control_duplicate(call);
}

static long change_close_on_exec(Syscall *call)
{
    descriptors_set_aside((int)call->args[0]);
    return call_pass(call);
}

static long change_flags(Syscall *call, const Descriptor *descriptor, int mask, int flags)
{
    if (descriptor->open) {
        descriptor->open->flags = (descriptor->open->flags & ~mask) | (flags & mask);
        return 0;
    }
    /* All sinks share their flags. */
    return descriptor->is_sink ? 0 : call_pass(call);
}

/* The execution holds no real lock, and meets none. */
static long report_no_lock(const Syscall *call)
{
    short type = F_UNLCK;
    return call_write(call->args[2] + (long)offsetof(struct flock, l_type), &type, sizeof type);
}

long control_fcntl(Syscall *call)
{
    const Descriptor *descriptor = descriptors_use((int)call->args[0]);
    if (!descriptor)
        return -EBADF;
    switch ((int)call->args[1]) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return control_duplicate(call);
    case F_SETFD:
        return change_close_on_exec(call);
    case F_GETFL:
        return descriptor->open ? descriptor->open->flags : call_pass(call);
    case F_SETFL:
        return change_flags(call, descriptor, CHANGEABLE_FLAGS, (int)call->args[2]);
    case F_GETLK:
    case F_OFD_GETLK:
        return report_no_lock(call);
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return 0;
    case F_GETFD:
    case F_GETOWN_EX:
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
    case F_GET_SEALS:
    case F_ADD_SEALS:
        return call_pass(call);
    default:
        return call_refuse(call, EINVAL);
    }
}

static long count_unread(Syscall *call, const OpenFile *open)
{
    if (!open)
        return call_pass(call);
    int unread = (int)((off_t)open->file->contents.size - open->offset);
    return call_write(call->args[2], &unread, sizeof unread);
}

long control_ioctl(Syscall *call)
{
    const Descriptor *descriptor = descriptors_use((int)call->args[0]);
    if (!descriptor)
        return -EBADF;
    unsigned request = (unsigned)call->args[1];
    int on;
    switch (request) {
    case FIONREAD:
        return count_unread(call, descriptor->open);
    case FIONBIO:
        if (call_read(&on, call->args[2], sizeof on) < 0)
            return -EFAULT;
        return change_flags(call, descriptor, O_NONBLOCK, on ? O_NONBLOCK : 0);
    case FIOCLEX:
    case FIONCLEX:
        return change_close_on_exec(call);
    default:
        /* An execution has no terminal. */
        return _IOC_TYPE(request) == 'T' ? -ENOTTY : call_refuse(call, ENOTTY);
    }
}

long control_open_signals(Syscall *call)
{
    return (int)call->args[0] == -1 ? control_open(call) : control_pass_private(call);
}

/* The kernel cannot tell of changes to stand-ins. */
long control_watch(Syscall *call)
{
    call_note_inexact(call);
    return control_pass_private(call);
}

/* A local socket reaches nothing until it is connected. */
long control_open_socket(Syscall *call)
{
    return (int)call->args[0] == AF_UNIX ? control_open(call) : call_refuse(call, EPERM);
}

/* To look up a user, libc first tries the socket of a daemon that most systems do not run. */
long control_connect(Syscall *call)
{
    char bytes[sizeof(struct sockaddr_un) + 1] = "";
    size_t size = (socklen_t)call->args[2];
    sa_family_t family = AF_UNSPEC;
    const char *path = bytes + offsetof(struct sockaddr_un, sun_path);
    if (size < sizeof bytes && call_read(bytes, call->args[1], size) == 0)
        sys_copy(&family, bytes, sizeof family);
    if (family == AF_UNIX && path[0]) {
        Place place;
        places_find(&place, AT_FDCWD, (long)path, 0);
        if (place.error)
            return place.error;
    }
    return call_refuse(call, EPERM);
}

long control_change_socket(Syscall *call)
{
    const Descriptor *descriptor = descriptors_use((int)call->args[0]);
    if (!descriptor)
        return -EBADF;
    return descriptor->is_sink ? 0 : call_pass(call);
}

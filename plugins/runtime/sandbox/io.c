#include "plugins/runtime/sandbox/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"

#define OWN_OFFSET ((off_t)-1)
#define COPY_BYTES 8192

/* The arguments of a call that reads or writes. */
typedef struct {
    int fd;
    const struct iovec *buffers;
    size_t count;
    off_t offset; /* or OWN_OFFSET */
    struct iovec lone_buffer;
} Transfer;

static void describe_lone_buffer(Transfer *transfer, const Syscall *call)
{
    transfer->lone_buffer = (struct iovec){(void *)call->args[1], (size_t)call->args[2]};
    transfer->buffers = &transfer->lone_buffer;
    transfer->count = 1;
}

static long describe(Transfer *transfer, const Syscall *call)
{
    long number = call->number;
    transfer->fd = (int)call->args[0];
    transfer->offset = OWN_OFFSET;
    if (number == SYS_recvmsg || number == SYS_sendmsg) {
        const struct msghdr *message = (const struct msghdr *)call->args[1];
        transfer->buffers = message->msg_iov;
        transfer->count = message->msg_iovlen;
    } else if (number == SYS_read || number == SYS_write || number == SYS_recvfrom ||
               number == SYS_sendto) {
        describe_lone_buffer(transfer, call);
    } else if (number == SYS_pread64 || number == SYS_pwrite64) {
        describe_lone_buffer(transfer, call);
        transfer->offset = call->args[3];
        if (transfer->offset < 0)
            return -EINVAL;
    } else {
        transfer->buffers = (const struct iovec *)call->args[1];
        transfer->count = (size_t)call->args[2];
        if (number != SYS_readv && number != SYS_writev)
            transfer->offset = call->args[3];
    }
    return transfer->count > IOV_MAX || transfer->offset < OWN_OFFSET ? -EINVAL : 0;
}

static bool allows(const OpenFile *open, bool writing)
{
    int forbidding = writing ? O_RDONLY : O_WRONLY;
    return (open->flags & O_ACCMODE) != forbidding && !(open->flags & O_PATH);
}

static long use_stand_in(OpenFile *open, const Transfer *transfer, bool writing)
{
    if (!allows(open, writing))
        return -EBADF;
    if (S_ISDIR(open->file->status.st_mode))
        return -EISDIR;
    Contents *contents = &open->file->contents;
    off_t start = transfer->offset == OWN_OFFSET ? open->offset : transfer->offset;
    if (writing && open->flags & O_APPEND)
        start = (off_t)contents->size;
    long total = 0;
    for (size_t i = 0; i < transfer->count; i++) {
        struct iovec buffer = transfer->buffers[i];
        long moved;
        if (writing)
            moved = contents_write(contents, buffer.iov_base, buffer.iov_len, start + total);
        else
            moved = contents_read(contents, buffer.iov_base, buffer.iov_len, start + total);
        if (moved < 0 && total == 0)
            return moved;
        if (moved > 0)
            total += moved;
        if ((size_t)moved != buffer.iov_len)
            break;
    }
    open->file->was_written |= writing;
    if (transfer->offset == OWN_OFFSET)
        open->offset = start + total;
    return total;
}

static long pass(Syscall *call, const Descriptor *descriptor)
{
    if (descriptor->is_lost)
        call_note_inexact(call);
    return descriptor->never_waits ? call_pass(call) : call_pass_waiting(call);
}

long io_read(Syscall *call)
{
    Transfer transfer;
    long error = describe(&transfer, call);
    if (error)
        return error;
    const Descriptor *descriptor = descriptors_use(transfer.fd);
    if (!descriptor)
        return -EBADF;
    if (descriptor->open)
        return use_stand_in(descriptor->open, &transfer, false);
    for (size_t i = 0; i < transfer.count; i++)
        rewind_open((uintptr_t)transfer.buffers[i].iov_base, transfer.buffers[i].iov_len);
    return pass(call, descriptor);
}

static long total_size(const Transfer *transfer)
{
    size_t total = 0;
    for (size_t i = 0; i < transfer->count; i++)
        total += transfer->buffers[i].iov_len;
    return (ssize_t)total < 0 ? -EFAULT : (long)total;
}

long io_write(Syscall *call)
{
    Transfer transfer;
    long error = describe(&transfer, call);
    if (error)
        return error;
    if (transfer.fd == STDERR_FILENO) {
        for (size_t i = 0; i < transfer.count; i++)
            descriptors_echo(transfer.buffers[i].iov_base, transfer.buffers[i].iov_len);
        if (faults_reporting())
            return total_size(&transfer);
    }
    const Descriptor *descriptor = descriptors_use(transfer.fd);
    if (!descriptor)
        return -EBADF;
    if (descriptor->is_sink && !descriptor->is_lost)
        return total_size(&transfer);
    if (!descriptor->open)
        return pass(call, descriptor);
    long result = use_stand_in(descriptor->open, &transfer, true);
    /* A disk would have had room for more than the memory limit. */
    if (result == -EFBIG || result == -ENOSPC)
        call_note_inexact(call);
    return result;
}

long io_receive(Syscall *call)
{
    return descriptors_open_file((int)call->args[0]) ? -ENOTSOCK : io_read(call);
}

static bool names_a_peer(const Syscall *call)
{
    if (call->number == SYS_sendto)
        return call->args[4] != 0;
    return ((const struct msghdr *)call->args[1])->msg_name != NULL;
}

long io_send(Syscall *call)
{
    if (descriptors_open_file((int)call->args[0]))
        return -ENOTSOCK;
    if (!names_a_peer(call))
        return io_write(call);
    /* The message is dropped, as a network may do. */
    Transfer transfer;
    long error = describe(&transfer, call);
    return error ? error : total_size(&transfer);
}

static long seek_stand_in(OpenFile *open, off_t distance, int whence)
{
    off_t size = (off_t)open->file->contents.size;
    off_t from = 0;
    if (whence == SEEK_CUR) {
        from = open->offset;
    } else if (whence == SEEK_END) {
        from = size;
    } else if (whence == SEEK_DATA || whence == SEEK_HOLE) {
        /* A file system need not know of holes. */
        if (distance < 0 || distance >= size)
            return -ENXIO;
        if (whence == SEEK_HOLE)
            distance = size;
    } else if (whence != SEEK_SET) {
        return -EINVAL;
    }
    off_t offset;
    if (__builtin_add_overflow(from, distance, &offset) || offset < 0)
        return -EINVAL;
    open->offset = offset;
    return offset;
}

long io_seek(Syscall *call)
{
    Descriptor *descriptor = descriptors_use((int)call->args[0]);
    if (!descriptor)
        return -EBADF;
    if (call->args[1] == 0 && (int)call->args[2] == SEEK_SET)
        descriptor->listed = 0;
    if (descriptor->open)
        return seek_stand_in(descriptor->open, call->args[1], (int)call->args[2]);
    return call_pass(call);
}

static long resize(const Syscall *call, StandIn *file, off_t size)
{
    long result = contents_resize(&file->contents, size);
    file->was_written = true;
    if (result == -EFBIG || result == -ENOSPC)
        call_note_inexact(call);
    return result;
}

long io_truncate(Syscall *call)
{
    const Descriptor *descriptor = descriptors_use((int)call->args[0]);
    if (!descriptor)
        return -EBADF;
    if (!descriptor->open)
        return call_pass(call);
    if (!allows(descriptor->open, true))
        return -EINVAL;
    return resize(call, descriptor->open->file, call->args[1]);
}

long io_allocate(Syscall *call)
{
    const Descriptor *descriptor = descriptors_use((int)call->args[0]);
    if (!descriptor || (descriptor->open && !allows(descriptor->open, true)))
        return -EBADF;
    if (!descriptor->open)
        return call_pass(call);
    int mode = (int)call->args[1];
    off_t end;
    if (call->args[2] < 0 || call->args[3] <= 0 ||
        __builtin_add_overflow(call->args[2], call->args[3], &end))
        return -EINVAL;
    if (mode & ~FALLOC_FL_KEEP_SIZE)
        return call_refuse(call, EOPNOTSUPP);
    StandIn *file = descriptor->open->file;
    if (mode == FALLOC_FL_KEEP_SIZE || (size_t)end <= file->contents.size)
        return 0;
    return resize(call, file, end);
}

/* One end of a copy. */
typedef struct {
    long fd;
    long offset_address; /* 0 for the descriptor's own offset */
    off_t offset;
} CopyEnd;

static long move_piece(const Syscall *call, CopyEnd *end, bool writing, char *piece, size_t size)
{
    Syscall part = *call;
    part.args[0] = end->fd;
    part.args[1] = (long)piece;
    part.args[2] = (long)size;
    part.args[3] = end->offset;
    long moved;
    if (writing) {
        part.number = end->offset_address ? SYS_pwrite64 : SYS_write;
        moved = io_write(&part);
    } else {
        part.number = end->offset_address ? SYS_pread64 : SYS_read;
        moved = io_read(&part);
    }
    if (moved > 0)
        end->offset += moved;
    return moved;
}

static long copy_pieces(const Syscall *call, CopyEnd *from, CopyEnd *to, size_t size)
{
    size_t total = 0;
    while (total < size) {
        char piece[COPY_BYTES];
        size_t wanted = size - total < sizeof piece ? size - total : sizeof piece;
        long moved = move_piece(call, from, false, piece, wanted);
        if (moved > 0)
            moved = move_piece(call, to, true, piece, (size_t)moved);
        if (moved < 0 && total == 0)
            return moved;
        if (moved > 0)
            total += (size_t)moved;
        if ((size_t)moved != wanted)
            break;
    }
    return (long)total;
}

static long copy(Syscall *call, CopyEnd from, CopyEnd to, size_t size)
{
    const Descriptor *source = descriptors_use((int)from.fd);
    const Descriptor *target = descriptors_use((int)to.fd);
    if (!source || !target)
        return -EBADF;
    if (!source->open && !target->open && !target->is_sink)
        return call_pass_waiting(call);
    CopyEnd *ends[] = {&from, &to};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        long address = ends[i]->offset_address;
        if (address && call_read(&ends[i]->offset, address, sizeof(off_t)) < 0)
            return -EFAULT;
    }
    long result = copy_pieces(call, &from, &to, size);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (ends[i]->offset_address)
            call_write(ends[i]->offset_address, &ends[i]->offset, sizeof(off_t));
    }
    return result;
}

long io_send_file(Syscall *call)
{
    const long *args = call->args;
    return copy(call, (CopyEnd){args[1], args[2], 0}, (CopyEnd){args[0], 0, 0}, (size_t)args[3]);
}

long io_copy_range(Syscall *call)
{
    const long *args = call->args;
    return copy(call, (CopyEnd){args[0], args[1], 0}, (CopyEnd){args[2], args[3], 0},
                (size_t)args[4]);
}

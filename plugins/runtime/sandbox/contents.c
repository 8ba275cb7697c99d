#include "plugins/runtime/sandbox/contents.h"

#include <errno.h>
#include <sys/mman.h>

#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"

#define POOL_BYTES ((size_t)16 << 20)
#define CAPACITY_MIN ((size_t)4096)

static KEPT_STRUCT
{
    uint8_t *start;
    size_t used;
}
pool KEPT;

void contents_prepare(void)
{
    pool.start = sys_reserve(POOL_BYTES);
}

Contents contents_of_bytes(const void *bytes, size_t size)
{
    return (Contents){.size = size, .bytes = (uint8_t *)bytes, .borrowed = true};
}

Contents contents_of_file(int fd, size_t size)
{
    return (Contents){.size = size, .fd = fd, .borrowed = true};
}

void contents_free(Contents *contents)
{
    if (contents->fd)
        descriptors_discard(contents->fd);
    *contents = (Contents){0};
}

void contents_empty_pool(void)
{
    pool.used = 0;
}

/* As the kernel has it: a bad address is an error only if nothing was moved. */
static long count_or_fault(size_t moved, size_t wanted)
{
    return moved == 0 && wanted > 0 ? -EFAULT : (long)moved;
}

long contents_read(const Contents *contents, void *buffer, size_t size, off_t offset)
{
    if (contents->fd) {
        rewind_open((uintptr_t)buffer, size);
        return SYS(pread64, contents->fd, buffer, size, offset);
    }
    if ((size_t)offset >= contents->size)
        return 0;
    if (size > contents->size - (size_t)offset)
        size = contents->size - (size_t)offset;
    return count_or_fault(sys_copy_checked(buffer, contents->bytes + offset, size), size);
}

static bool is_last_in_pool(const Contents *contents)
{
    return contents->capacity > 0 && contents->bytes + contents->capacity == pool.start + pool.used;
}

static bool grow_in_pool(Contents *contents, size_t wanted)
{
    size_t capacity = CAPACITY_MIN;
    while (capacity < wanted && capacity <= POOL_BYTES)
        capacity *= 2;
    size_t start = is_last_in_pool(contents) ? pool.used - contents->capacity : pool.used;
    if (capacity > POOL_BYTES - start)
        return false;
    uint8_t *bytes = pool.start + start;
    size_t size = contents->size;
    if (bytes != contents->bytes && contents_read(contents, bytes, size, 0) != (long)size)
        return false;
    pool.used = start + capacity;
    contents_free(contents);
    *contents = (Contents){.size = size, .bytes = bytes, .capacity = capacity};
    return true;
}

static long move_to_kernel(Contents *contents)
{
    int fd = descriptors_adopt((int)SYS(memfd_create, "file", MFD_CLOEXEC));
    if (fd < 0)
        return -ENOSPC;
    size_t size = contents->size;
    off_t copied = 0;
    if (!contents->fd)
        copied = SYS(write, fd, contents->bytes, size);
    while (contents->fd && (size_t)copied < size) {
        /* The watchdog's signal can interrupt it. */
        long sent = SYS(sendfile, fd, contents->fd, &copied, size - (size_t)copied);
        if (sent <= 0 && sent != -EINTR)
            break;
    }
    if ((size_t)copied != size) {
        descriptors_discard(fd);
        return -ENOSPC;
    }
    contents_free(contents);
    *contents = (Contents){.size = size, .fd = fd};
    return 0;
}

/* Makes the contents the execution's own, with room up to `end`. */
static long prepare_change(Contents *contents, size_t end)
{
    if (!contents->borrowed && (contents->fd || end <= contents->capacity))
        return 0;
    if (grow_in_pool(contents, end > contents->size ? end : contents->size))
        return 0;
    return move_to_kernel(contents);
}

static void fill_gap(Contents *contents, size_t end)
{
    if (end > contents->size)
        sys_fill(contents->bytes + contents->size, 0, end - contents->size);
}

long contents_write(Contents *contents, const void *buffer, size_t size, off_t offset)
{
    if (size == 0)
        return 0;
    if ((ssize_t)size < 0)
        return -EFAULT;
    long result = prepare_change(contents, (size_t)offset + size);
    if (result < 0)
        return result;
    if (contents->fd) {
        result = SYS(pwrite64, contents->fd, buffer, size, offset);
    } else {
        fill_gap(contents, (size_t)offset);
        result = count_or_fault(sys_copy_checked(contents->bytes + offset, buffer, size), size);
    }
    if (result > 0 && (size_t)(offset + result) > contents->size)
        contents->size = (size_t)(offset + result);
    return result;
}

long contents_resize(Contents *contents, off_t size)
{
    if (size < 0)
        return -EINVAL;
    if (contents->borrowed && (size_t)size < contents->size)
        contents->size = (size_t)size; /* the rest need not be copied */
    long result = prepare_change(contents, (size_t)size);
    if (result == 0 && contents->fd)
        result = SYS(ftruncate, contents->fd, size);
    else if (result == 0)
        fill_gap(contents, (size_t)size);
    if (result == 0)
        contents->size = (size_t)size;
    return result;
}

long contents_descriptor(Contents *contents, bool for_writing)
{
    if (!contents->fd || (for_writing && contents->borrowed)) {
        long result = move_to_kernel(contents);
        if (result < 0)
            return result;
    }
    return contents->fd;
}

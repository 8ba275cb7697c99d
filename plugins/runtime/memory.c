#include "plugins/runtime/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "plugins/runtime/arena.h"
#include "plugins/runtime/maps.h"
#include "plugins/runtime/sandbox/files.h"
#include "plugins/runtime/sanitizer.h"

#define ADDRESS_END ((uintptr_t)1 << 47)

static bool page_allows(uintptr_t address, int protection)
{
    if (address >= ADDRESS_END)
        return false;
    if (asan_present() && address >= ASAN_SHADOW_OFFSET && address < ASAN_SHADOW_END)
        return false;
    if (arena_holds(address))
        return true;
    /* During a rewind the kernel would call writable pages read-only. */
    const Mapping *mapping = maps_find(address);
    if (mapping && mapping->protection & protection)
        return true;
    return protection == PROT_READ ? sys_readable(address) : sys_writable(address);
}

/* The first address in [start, end) that AddressSanitizer forbids, or `end`. */
static uintptr_t first_poisoned(uintptr_t start, uintptr_t end)
{
    for (uintptr_t granule = start & -ASAN_GRANULE; granule < end; granule += ASAN_GRANULE) {
        int8_t usable = (int8_t)*asan_shadow(granule);
        if (!usable)
            continue;
        uintptr_t poisoned = granule + (usable > 0 ? (uintptr_t)usable : 0);
        if (poisoned < start)
            return start;
        return poisoned < end ? poisoned : end;
    }
    return end;
}

size_t memory_extent(const void *address, size_t limit, bool *exact)
{
    uintptr_t start = (uintptr_t)address;
    uintptr_t at = start;
    bool poisoned = false;
    while (at - start < limit && !poisoned && page_allows(at, PROT_READ)) {
        uintptr_t end = PAGE_DOWN(at) + PAGE_BYTES;
        if (end - start > limit)
            end = start + limit;
        at = asan_present() ? first_poisoned(at, end) : end;
        poisoned = at < end;
    }
    if (exact)
        *exact = poisoned;
    return at - start;
}

bool memory_is_freed(uintptr_t address)
{
    bool has_shadow =
        address < ASAN_SHADOW_OFFSET || (address >= ASAN_SHADOW_END && address < ADDRESS_END);
    return asan_present() && has_shadow && *asan_shadow(address) == ASAN_HEAP_FREED;
}

static bool is_writable(const void *address, size_t size)
{
    uintptr_t end = (uintptr_t)address + size;
    for (uintptr_t at = (uintptr_t)address; at < end; at = PAGE_DOWN(at) + PAGE_BYTES) {
        if (!page_allows(at, PROT_WRITE))
            return false;
    }
    return end >= (uintptr_t)address;
}

static void *allocate(size_t size)
{
    void *block = malloc(size ? size : 1);
    /* AddressSanitizer would allow one byte of an empty block. */
    if (block && !size && asan_present())
        asan_poison((uintptr_t)block, 1, ASAN_HEAP_REDZONE);
    return block;
}

static long read_file(const char *path, void *data, size_t limit)
{
    struct stat status = {0};
    if (SYS(stat, path, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    int fd = (int)SYS(open, path, O_RDONLY | O_CLOEXEC);
    long size = SYS(read, fd, data, limit);
    SYS(close, fd);
    return size;
}

const ArgMemory host_memory = {
    .extent = memory_extent,
    .writable = is_writable,
    .allocate = allocate,
    .read_file = read_file,
    .make_file = files_make_input,
};

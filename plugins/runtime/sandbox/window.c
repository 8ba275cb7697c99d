#include "plugins/runtime/sandbox/window.h"

#include <sys/mman.h>

#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sanitizer.h"

#define WINDOW_BYTES ((size_t)1 << 20)

static KEPT_STRUCT
{
    uintptr_t readable; /* both are 0 until it is first needed */
    uintptr_t writable;
    Span given; /* to this execution */
}
window KEPT;

static bool create(void)
{
    long writable =
        SYS(mmap, NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    long readable = SYS(mmap, NULL, WINDOW_BYTES + MAPPED_FILE_GUARD_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* With an old size of 0, mremap maps the same pages a second time. */
    if (sys_failed(writable) || sys_failed(readable) ||
        SYS(mremap, writable, 0, WINDOW_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, readable) != readable)
        return false;
    SYS(mprotect, readable, WINDOW_BYTES, PROT_READ);
    window.writable = (uintptr_t)writable;
    window.readable = (uintptr_t)readable;
    return true;
}

uintptr_t window_open(const Contents *contents, size_t size)
{
    size_t length = PAGE_UP(size);
    /* Only a rewind takes back what window_close does. */
    if (!asan_present() || !rewind_is_exact() || window.given.start || contents->fd ||
        !contents->borrowed || length == 0 || length > WINDOW_BYTES ||
        length > PAGE_UP(contents->size) || (!window.readable && !create()))
        return 0;
    size_t offset = WINDOW_BYTES - length;
    size_t filled = contents->size < length ? contents->size : length;
    sys_copy((void *)(window.writable + offset), contents->bytes, filled);
    sys_fill((void *)(window.writable + offset + filled), 0, length - filled);
    window.given = (Span){window.readable + offset, window.readable + WINDOW_BYTES};
    return window.given.start;
}

bool window_close(Span span)
{
    if (!window.given.start || span.start != window.given.start || span.end != window.given.end)
        return false;
    sys_fill(asan_shadow(span.start), ASAN_HEAP_FREED, (span.end - span.start) / ASAN_GRANULE);
    return true;
}

void window_undo(void)
{
    window.given = (Span){0};
}

#include "plugins/runtime/sandbox/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "plugins/runtime/maps.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/window.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/watchdog.h"

#define MADE_MAX 4096
#define GUARDS_MAX 16
#define CLEARED_MAX ((size_t)8 << 20)
#define RESERVATION_MIN ((size_t)1 << 30)

typedef struct {
    Span span;
    bool counts; /* towards the memory limit */
} Made;

static KEPT_STRUCT
{
    Made *made; /* by this execution; they do not overlap */
    size_t count;
    size_t n_guards;  /* among those; they stay until the execution ends */
    Span claimed[64]; /* from reservations, to which they go back */
    size_t n_claimed;
    long brk;
}
mappings KEPT;

void mappings_prepare(void)
{
    mappings.made = sys_reserve(MADE_MAX * sizeof *mappings.made);
    mappings.brk = SYS(brk, 0);
}

static Span span_at(long start, long size)
{
    return (Span){(uintptr_t)start, PAGE_UP((uintptr_t)start + (uintptr_t)size)};
}

/* How many bytes of `span` this execution has mapped; with `counting`, only those that count. */
static size_t bytes_made(Span span, bool counting)
{
    size_t total = 0;
    for (size_t i = 0; i < mappings.count; i++) {
        Span made = mappings.made[i].span;
        uintptr_t start = made.start > span.start ? made.start : span.start;
        uintptr_t end = made.end < span.end ? made.end : span.end;
        if (start < end && (!counting || mappings.made[i].counts))
            total += end - start;
    }
    return total;
}

static void add(Span span, bool counts)
{
    if (mappings.count == MADE_MAX)
        rewind_give_up("makes thousands of mappings");
    else if (span.start < span.end)
        mappings.made[mappings.count++] = (Made){span, counts};
}

static void drop(Span span)
{
    for (size_t i = mappings.count; i-- > 0;) {
        Made made = mappings.made[i];
        if (made.span.end <= span.start || made.span.start >= span.end)
            continue;
        mappings.made[i] = mappings.made[--mappings.count];
        add((Span){made.span.start, span.start}, made.counts);
        add((Span){span.end, made.span.end}, made.counts);
    }
}

static void expect_change(Span span, const char *reason)
{
    if (bytes_made(span, false) != span.end - span.start)
        rewind_give_up(reason);
}

static void check_growth(size_t size)
{
    watchdog_check_memory(bytes_made((Span){0, UINTPTR_MAX}, true) + size);
}

/* An allocator, the sanitizer's too, reserves a large range and maps parts of it as it needs them.
 * If such a part has never held anything, it can be reserved again. */
static bool claim_reserved(Span span)
{
    uint8_t resident[1024];
    const Mapping *reservation = maps_find(span.start);
    size_t pages = (span.end - span.start) / PAGE_BYTES;
    if (!reservation || reservation->protection != PROT_NONE || span.end > reservation->span.end ||
        reservation->span.end - reservation->span.start < RESERVATION_MIN ||
        pages > sizeof resident || mappings.n_claimed == COUNT_OF(mappings.claimed) ||
        SYS(mincore, span.start, span.end - span.start, resident) != 0)
        return false;
    for (size_t i = 0; i < pages; i++) {
        if (resident[i] & 1)
            return false;
    }
    mappings.claimed[mappings.n_claimed++] = span;
    return true;
}

/* AddressSanitizer clears a long stretch of its shadow by mapping over it, as for a large frame
 * that exit or longjmp leaves. Writing the zeros instead is a change that a rewind can undo. */
static bool clear_shadow(Span span)
{
    const Mapping *mapping = maps_find(span.start);
    if (!asan_present() || !rewind_is_exact() || span.start < ASAN_SHADOW_OFFSET ||
        span.end > ASAN_SHADOW_END || span.end - span.start > CLEARED_MAX || !mapping ||
        !(mapping->protection & PROT_WRITE) || span.end > mapping->span.end)
        return false;
    for (uintptr_t page = span.start; page < span.end; page += PAGE_BYTES) {
        if (!sys_page_is_zero(page))
            sys_fill((void *)page, 0, PAGE_BYTES);
    }
    return true;
}

/* Gives the call a descriptor that the kernel can map. Returns 0 to go on, or else the result. */
static long prepare_file(Syscall *call)
{
    const Descriptor *descriptor = descriptors_use((int)call->args[4]);
    if (!descriptor)
        return -EBADF;
    long flags = call->args[3];
    long protection = call->args[2];
    bool is_shared = (flags & MAP_TYPE) != MAP_PRIVATE;
    const OpenFile *open = descriptor->open;
    if (!open) {
        /* /dev/zero is not really open for writing. */
        if (descriptor->is_sink && is_shared)
            call->args[3] = (flags & ~MAP_TYPE) | MAP_PRIVATE;
        return 0;
    }
    int access = open->flags & O_ACCMODE;
    if (access == O_WRONLY || (access == O_RDONLY && is_shared && protection & PROT_WRITE))
        return -EACCES;
    if (!S_ISREG(open->file->status.st_mode))
        return -ENODEV;
    Contents *contents = &open->file->contents;
    if (access == O_RDONLY && protection == PROT_READ && !call->args[0] && !call->args[5]) {
        uintptr_t start = window_open(contents, (size_t)call->args[1]);
        if (start)
            return (long)start;
    }
    call->args[4] = contents_descriptor(contents, access == O_RDWR && is_shared);
    return call->args[4] < 0 ? call_refuse(call, ENOMEM) : 0;
}

static bool wants_guard(const Syscall *call)
{
    return !(call->args[3] & (MAP_ANONYMOUS | MAP_FIXED | MAP_32BIT)) && !call->args[0] &&
           mappings.n_guards < GUARDS_MAX;
}

static long map_before_guard(Syscall *call)
{
    size_t length = PAGE_UP((size_t)call->args[1]);
    long area = SYS(mmap, NULL, length + MAPPED_FILE_GUARD_BYTES, PROT_NONE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sys_failed(area))
        return call_pass(call);
    call->args[0] = area;
    call->args[3] |= MAP_FIXED;
    mappings.n_guards++;
    Span whole = span_at(area, (long)(length + MAPPED_FILE_GUARD_BYTES));
    drop(whole);
    add(whole, false);
    return call_pass(call);
}

long mappings_map(Syscall *call)
{
    long flags = call->args[3];
    Span wanted = span_at(call->args[0], call->args[1]);
    if (flags & MAP_FIXED && clear_shadow(wanted))
        return call->args[0];
    bool counts = flags & MAP_ANONYMOUS && !(flags & MAP_NORESERVE) && call->args[2] & PROT_WRITE;
    if (counts)
        check_growth((size_t)call->args[1]);
    if (flags & MAP_FIXED && !claim_reserved(wanted))
        expect_change(wanted, "maps over the host's memory");
    long start = flags & MAP_ANONYMOUS ? 0 : prepare_file(call);
    if (start != 0)
        return start;
    start = wants_guard(call) ? map_before_guard(call) : call_pass(call);
    if (!sys_failed(start)) {
        drop(span_at(start, call->args[1]));
        add(span_at(start, call->args[1]), counts);
    }
    return start;
}

long mappings_remap(Syscall *call)
{
    Span old = span_at(call->args[0], call->args[1]);
    bool counts = bytes_made(old, true) > 0;
    if (counts && (size_t)call->args[2] > (size_t)call->args[1])
        check_growth((size_t)(call->args[2] - call->args[1]));
    expect_change(old, "moves the host's memory (mremap)");
    if (call->args[3] & ~MREMAP_MAYMOVE)
        rewind_give_up("moves memory to a fixed place (mremap)");
    long start = call_pass(call);
    if (!sys_failed(start)) {
        drop(old);
        add(span_at(start, call->args[2]), counts);
    }
    return start;
}

long mappings_unmap(Syscall *call)
{
    Span span = span_at(call->args[0], call->args[1]);
    if (window_close(span))
        return 0;
    expect_change(span, "unmaps the host's memory (munmap)");
    long result = call_pass(call);
    if (result == 0)
        drop(span);
    return result;
}

long mappings_protect(Syscall *call)
{
    Span span = span_at(call->args[0], call->args[1]);
    expect_change(span, "changes the protection of the host's memory (mprotect)");
    return call_pass(call);
}

long mappings_advise(Syscall *call)
{
    /* All other advice leaves the content alone, or may. */
    if (call->args[2] != MADV_DONTNEED)
        return 0;
    Span span = span_at(call->args[0], call->args[1]);
    if (clear_shadow(span))
        return 0;
    expect_change(span, "discards the host's memory");
    return call_pass(call);
}

long mappings_keep_break(Syscall *call)
{
    (void)call;
    return mappings.brk;
}

void mappings_undo(void)
{
    for (size_t i = 0; i < mappings.count; i++) {
        Span span = mappings.made[i].span;
        SYS(munmap, span.start, span.end - span.start);
    }
    mappings.count = 0;
    mappings.n_guards = 0;
    window_undo();
    for (; mappings.n_claimed > 0; mappings.n_claimed--) {
        Span span = mappings.claimed[mappings.n_claimed - 1];
        SYS(mmap, span.start, span.end - span.start, PROT_NONE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    }
}

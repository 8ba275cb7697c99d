#include "plugins/runtime/rewind.h"

#include <emmintrin.h>
#include <sys/mman.h>
#include <sys/rseq.h>

#include "plugins/runtime/coverage.h"
#include "plugins/runtime/maps.h"

#define OPEN_PAGES_MAX 4096
#define EXCLUSIONS_MAX 8
#define THREAD_BLOCK_BYTES 2560 /* covers glibc's struct pthread */

/* Copying a page costs about a fiftieth of closing it and opening it again. So pages are compared
 * now and then, or always while there are many, and closed once they seem unused. */
#define FEW_PAGES 48
#define COMPARE_EVERY 32
#define IDLE_MAX 32

typedef struct {
    uintptr_t address;
    uint8_t *saved;
    uint32_t idle; /* comparisons since one found it changed */
} OpenPage;

static KEPT_STRUCT
{
    bool exact;
    const char *failure;
    Span exclusions[EXCLUSIONS_MAX];
    size_t n_exclusions;
    OpenPage *pages;
    uint8_t *pool;
    size_t n_pages;
    size_t n_pinned; /* the first pages, which are never closed */
    uint32_t restores;
}
rewinder KEPT;

void rewind_exclude(Span span)
{
    size_t at = rewinder.n_exclusions++;
    for (; at > 0 && rewinder.exclusions[at - 1].start > span.start; at--)
        rewinder.exclusions[at] = rewinder.exclusions[at - 1];
    rewinder.exclusions[at] = span;
}

static bool protect_span(uintptr_t start, uintptr_t end, int protection)
{
    return start >= end || SYS(mprotect, start, end - start, protection) == 0;
}

static bool protect_mapping(const Mapping *mapping, int protection)
{
    uintptr_t start = mapping->span.start;
    bool ok = true;
    for (size_t i = 0; i < rewinder.n_exclusions; i++) {
        Span hole = rewinder.exclusions[i];
        if (hole.end > start && hole.start < mapping->span.end) {
            ok &= protect_span(start, hole.start, protection);
            start = hole.end;
        }
    }
    return protect_span(start, mapping->span.end, protection) && ok;
}

static bool protect_all(bool writable)
{
    size_t count;
    const Mapping *all = maps_all(&count);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (all[i].protection & PROT_WRITE)
            ok &= protect_mapping(&all[i], all[i].protection & (writable ? ~0 : ~PROT_WRITE));
    }
    return ok;
}

static void save_page(uintptr_t address)
{
    OpenPage *page = &rewinder.pages[rewinder.n_pages];
    if (!page->saved)
        page->saved = rewinder.pool + rewinder.n_pages * PAGE_BYTES;
    page->address = address;
    page->idle = 0;
    sys_copy(page->saved, (const void *)address, PAGE_BYTES);
    rewinder.n_pages++;
    coverage_watch_page(address);
}

static void pin(Span pages)
{
    for (uintptr_t page = pages.start; page < pages.end; page += PAGE_BYTES)
        save_page(page);
    rewinder.n_pinned = rewinder.n_pages;
    rewind_exclude(pages);
}

/* The kernel writes to a thread's rseq area whenever it moves the thread or gives it a signal, and
 * kills it if that fails. Up to glibc 2.40 the area is part of the thread's control block. Since
 * then it lies below all thread-local variables, which may be many pages away. */
static void pin_thread_pages(void)
{
    uintptr_t thread = (uintptr_t)__builtin_thread_pointer();
    Span block = {PAGE_DOWN(thread), PAGE_UP(thread + THREAD_BLOCK_BYTES)};
    const Mapping *last = maps_find(block.end - 1);
    if (!last || !(last->protection & PROT_WRITE))
        block.end -= PAGE_BYTES;
    pin(block);

    uintptr_t area = thread + __rseq_offset;
    Span below = {PAGE_DOWN(area), PAGE_UP(area + __rseq_size)};
    if (below.end > block.start)
        below.end = block.start;
    if (__rseq_size > 0 && below.start < below.end)
        pin(below);
}

void rewind_start(void)
{
    rewinder.pages = sys_reserve(OPEN_PAGES_MAX * sizeof *rewinder.pages);
    rewinder.pool = sys_reserve(OPEN_PAGES_MAX * PAGE_BYTES);

    pin_thread_pages();
    rewind_exclude(sys_kept_span());
    rewind_exclude(sys_reserved_span());

    rewinder.exact = true;
    if (!protect_all(false))
        rewind_give_up("has memory that cannot be write-protected");
}

static const Mapping *tracked_mapping(uintptr_t address)
{
    const Mapping *mapping = maps_find(address);
    if (!rewinder.exact || !mapping || !(mapping->protection & PROT_WRITE))
        return NULL;
    for (size_t i = 0; i < rewinder.n_exclusions; i++) {
        if (span_holds(rewinder.exclusions[i], address))
            return NULL;
    }
    return mapping;
}

bool rewind_on_fault(uintptr_t address)
{
    const Mapping *mapping = tracked_mapping(address);
    if (!mapping)
        return false;
    uintptr_t page = PAGE_DOWN(address);
    if (rewinder.n_pages == OPEN_PAGES_MAX ||
        !protect_span(page, page + PAGE_BYTES, mapping->protection))
        rewind_give_up("writes to more than 16 MiB of the host's memory");
    else
        save_page(page);
    return true;
}

void rewind_open(uintptr_t address, size_t size)
{
    for (uintptr_t page = PAGE_DOWN(address); page < address + size; page += PAGE_BYTES) {
        if (!rewinder.exact || !maps_find(page))
            return;
        if (tracked_mapping(page) && !sys_writable(page))
            rewind_on_fault(page);
    }
}

void rewind_give_up(const char *reason)
{
    if (!rewinder.exact)
        return;
    rewinder.exact = false;
    rewinder.failure = reason;
    protect_all(true);
}

bool rewind_is_exact(void)
{
    return rewinder.exact;
}

const char *rewind_failure(void)
{
    return rewinder.failure;
}

static bool page_changed(const OpenPage *page)
{
    const __m128i *now = (const __m128i *)page->address;
    const __m128i *then = (const __m128i *)page->saved;
    for (size_t i = 0; i < PAGE_BYTES / sizeof *now; i += 4) {
        __m128i differences = (now[i] ^ then[i]) | (now[i + 1] ^ then[i + 1]) |
                              (now[i + 2] ^ then[i + 2]) | (now[i + 3] ^ then[i + 3]);
        if (_mm_movemask_epi8(_mm_cmpeq_epi8(differences, _mm_setzero_si128())) != 0xffff)
            return true;
    }
    return false;
}

static void close_page(OpenPage *page)
{
    int protection = maps_find(page->address)->protection & ~PROT_WRITE;
    if (!protect_span(page->address, page->address + PAGE_BYTES, protection))
        return;
    OpenPage closed = *page;
    *page = rewinder.pages[--rewinder.n_pages];
    rewinder.pages[rewinder.n_pages] = closed;
}

void rewind_restore(void)
{
    bool comparing = rewinder.n_pages > FEW_PAGES || ++rewinder.restores % COMPARE_EVERY == 0;
    for (size_t i = rewinder.n_pages; i-- > 0;) {
        OpenPage *page = &rewinder.pages[i];
        if (!comparing || page_changed(page)) {
            sys_copy((void *)page->address, page->saved, PAGE_BYTES);
            if (comparing)
                page->idle = 0;
        } else if (++page->idle >= IDLE_MAX && i >= rewinder.n_pinned) {
            close_page(page);
        }
    }
}

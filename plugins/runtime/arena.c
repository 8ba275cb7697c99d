#include "plugins/runtime/arena.h"

#include <emmintrin.h>
#include <sys/mman.h>

#include "plugins/runtime/arena_large.h"
#include "plugins/runtime/arena_report.h"
#include "plugins/runtime/arena_small.h"
#include "plugins/runtime/faults.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/watchdog.h"

#define ARENA_BYTES (ARENA_SMALL_BYTES + ARENA_LARGE_BYTES)
#define IMPOSSIBLE_SIZE ((size_t)1 << 40) /* the sanitizer reports a request from here on */
#define QUARANTINE_SHARE 4                /* freed blocks may take this part of the memory limit */

/* The sanitizer fills the start of a new block with this, and code may depend on it by mistake. */
#define JUNK 0xbe
#define JUNK_BYTES 4096

static KEPT_STRUCT
{
    bool open;
    bool noting_stacks;
    Span small;
    Span large;
    uint64_t live_bytes;
}
arena KEPT;

void arena_prepare(void)
{
    if (!asan_present())
        return;
    /* Aligned so that its shadow fills whole pages. */
    const size_t step = PAGE_BYTES * ASAN_GRANULE;
    long mapped = SYS(mmap, NULL, ARENA_BYTES + step, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sys_failed(mapped))
        return;
    uintptr_t start = ((uintptr_t)mapped + step - 1) & -step;
    arena.small = (Span){start, start + ARENA_SMALL_BYTES};
    arena.large = (Span){arena.small.end, start + ARENA_BYTES};
    arena_small_prepare(arena.small, runtime_request->memory_limit / QUARANTINE_SHARE);
    arena_large_prepare(arena.large);
    arena.noting_stacks = runtime_request->mode == REQUEST_ONCE;
    arena.open = true;

    /* Whatever was mapped here before may have left its shadow behind. */
    Span shadow = {(uintptr_t)asan_shadow(start), (uintptr_t)asan_shadow(arena.large.end)};
    SYS(madvise, shadow.start, shadow.end - shadow.start, MADV_DONTNEED);
    rewind_exclude(shadow);
}

void arena_reset(void)
{
    arena_small_reset();
    arena_large_reset();
    arena.live_bytes = 0;
}

void arena_close(void)
{
    arena.open = false;
    arena.noting_stacks = false;
}

bool arena_holds(uintptr_t address)
{
    return span_holds(arena.small, address) && arena_small_holds(address);
}

bool arena_find(uintptr_t address, ArenaBlock *block)
{
    if (span_holds(arena.small, address))
        return arena_small_find(address, block);
    return span_holds(arena.large, address) && arena_large_find(address, block);
}

/* It may fill up to the next multiple of 16. A string instruction takes longer to start than a
 * short loop takes to finish. */
static inline void fill_block(uintptr_t start, uint8_t byte, size_t size)
{
    if (size > 256) {
        sys_fill((void *)start, byte, size);
        return;
    }
    __m128i bytes = _mm_set1_epi8((char)byte);
    for (size_t i = 0; i < size; i += sizeof bytes)
        *(volatile __m128i *)(start + i) = bytes;
}

static uintptr_t allocate(size_t size, size_t alignment, bool zeroed)
{
    size_t junk = size < JUNK_BYTES ? size : JUNK_BYTES;
    if (zeroed)
        junk = 0;
    uintptr_t start = arena_small_allocate(size, alignment);
    if (!start)
        start = arena_large_allocate(size, alignment);
    else if (size > junk) /* No execution may see what an earlier one left. */
        fill_block(start + junk, 0, size - junk);
    if (start)
        fill_block(start, JUNK, junk);
    return start;
}

void *__vivo_arena_allocate(size_t size, size_t alignment, bool zeroed)
{
    if (!shadow_running() || size >= IMPOSSIBLE_SIZE || alignment >= IMPOSSIBLE_SIZE)
        return NULL;
    if (!arena.open) {
        watchdog_check_memory(size);
        return NULL;
    }
    /* The sanitizer gives an empty block one byte too. */
    if (!size)
        size = 1;
    uint64_t grown = arena.live_bytes + size;
    if (grown > CHANNEL_SLOW_BYTES_MIN || grown > runtime_request->memory_limit)
        watchdog_check_growth(grown);
    uintptr_t start = allocate(size, alignment, zeroed);
    if (!start)
        return NULL;
    arena.live_bytes += size;
    if (arena.noting_stacks)
        arena_report_note(start, false);
    return (void *)start;
}

static bool is_own(const void *address)
{
    return span_holds((Span){arena.small.start, arena.large.end}, (uintptr_t)address);
}

/* Ends the execution unless a live block starts at `start`. */
static ArenaBlock live_block(uintptr_t start, bool freeing)
{
    ArenaBlock block;
    bool is_start = arena_find(start, &block) && block.start == start;
    if (is_start && !block.freed)
        return block;
    if (!freeing)
        faults_fail_on_block("bad-malloc_usable_size", start);
    faults_fail_on_block(is_start ? "double-free" : "bad-free", start);
}

bool __vivo_arena_free(void *start)
{
    if (!is_own(start))
        return false;
    uintptr_t address = (uintptr_t)start;
    size_t size = span_holds(arena.small, address) ? arena_small_free(address, arena.open) : 0;
    if (!size) {
        /* It is a large block, or else this reports the error. */
        ArenaBlock block = live_block(address, true);
        arena_large_free(&block);
        size = block.size;
    }
    arena.live_bytes -= size;
    if (arena.noting_stacks)
        arena_report_note(address, true);
    return true;
}

bool __vivo_arena_size(const void *start, bool freeing, size_t *size)
{
    if (!is_own(start))
        return false;
    *size = live_block((uintptr_t)start, freeing).size;
    return true;
}

#include "plugins/runtime/arena_large.h"

#include <sys/mman.h>

#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"

#define BLOCKS_MAX 32768
#define GAP_MIN ((size_t)2 << 20)

/* The sanitizer checks read() and its kin afterwards, for the bytes that they have moved. So what
 * lies next to a block is poisoned, and only what lies further off cannot be accessed. */
#define REDZONE PAGE_BYTES

/* Above this size it takes too long to fill a block's shadow. When such a block is freed, only its
 * start is poisoned, and the rest cannot be accessed. */
#define FILLED_MAX ((size_t)2 << 20)
#define FREED_START_BYTES ((size_t)32 << 10)

static KEPT_STRUCT
{
    Span area;
    ArenaBlock *blocks; /* in order of address */
    size_t count;
}
large KEPT;

void arena_large_prepare(Span area)
{
    large.area = area;
    large.blocks = sys_reserve(BLOCKS_MAX * sizeof *large.blocks);
}

static Span with_redzones(const ArenaBlock *block)
{
    return (Span){block->start - REDZONE, PAGE_UP(block->start + block->size) + REDZONE};
}

static void poison_redzones(const ArenaBlock *block)
{
    uintptr_t last = (block->start + block->size) & -ASAN_GRANULE;
    asan_poison(block->start - REDZONE, REDZONE, ASAN_HEAP_REDZONE);
    asan_poison(last, with_redzones(block).end - last, ASAN_HEAP_REDZONE);
    asan_unpoison(last, block->size % ASAN_GRANULE);
}

static uintptr_t next_start(size_t size, size_t alignment)
{
    uintptr_t end = large.area.start;
    size_t gap = size;
    if (large.count) {
        const ArenaBlock *last = &large.blocks[large.count - 1];
        end = last->start + last->size;
        if (last->size > gap)
            gap = last->size;
    }
    return PAGE_UP((end + gap + GAP_MIN + alignment - 1) & -alignment);
}

uintptr_t arena_large_allocate(size_t size, size_t alignment)
{
    uintptr_t start = next_start(size, alignment);
    if (large.count == BLOCKS_MAX || start + 2 * size + GAP_MIN > large.area.end)
        return 0;
    ArenaBlock block = {.start = start, .size = size};
    Span span = with_redzones(&block);
    shadow_hold();
    bool mapped = SYS(mprotect, span.start, span.end - span.start, PROT_READ | PROT_WRITE) == 0;
    if (mapped) {
        large.blocks[large.count++] = block;
        poison_redzones(&block);
    }
    shadow_release();
    return mapped ? start : 0;
}

/* The last block that starts at or before `address`, or else the first. */
static ArenaBlock *block_before(uintptr_t address)
{
    size_t low = 0;
    size_t high = large.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (large.blocks[middle].start <= address)
            low = middle;
        else
            high = middle;
    }
    return &large.blocks[low];
}

bool arena_large_find(uintptr_t address, ArenaBlock *block)
{
    if (!large.count)
        return false;
    const ArenaBlock *found = block_before(address);
    uintptr_t end = found->start + found->size;
    bool has_next = found + 1 < large.blocks + large.count;
    if (has_next && address >= end && found[1].start - address < address - end)
        found++;
    *block = *found;
    return true;
}

static void make_inaccessible(uintptr_t start, uintptr_t end)
{
    SYS(mmap, start, end - start, PROT_NONE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

void arena_large_free(const ArenaBlock *block)
{
    shadow_hold();
    if (block->size <= FILLED_MAX) {
        SYS(madvise, block->start, block->size, MADV_DONTNEED);
        asan_poison(block->start, block->size, ASAN_HEAP_FREED);
    } else {
        make_inaccessible(block->start + FREED_START_BYTES, PAGE_UP(block->start + block->size));
        asan_poison(block->start, FREED_START_BYTES, ASAN_HEAP_FREED);
    }
    block_before(block->start)->freed = true;
    shadow_release();
}

/* All of it, since the program may have poisoned any part itself. */
static void clear_shadow(const ArenaBlock *block)
{
    Span span = with_redzones(block);
    if (block->size <= FILLED_MAX) {
        asan_unpoison(span.start, span.end - span.start);
        return;
    }
    uintptr_t first = PAGE_DOWN(asan_shadow(span.start));
    SYS(madvise, first, PAGE_UP(asan_shadow(span.end)) - first, MADV_DONTNEED);
}

void arena_large_reset(void)
{
    if (!large.count)
        return;
    make_inaccessible(large.area.start, with_redzones(&large.blocks[large.count - 1]).end);
    for (; large.count > 0; large.count--)
        clear_shadow(&large.blocks[large.count - 1]);
}

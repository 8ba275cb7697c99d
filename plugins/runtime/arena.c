#include "plugins/runtime/arena.h"

#include <emmintrin.h>
#include <sys/mman.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/watchdog.h"

#define SMALL_AREA ((size_t)64 << 20)
#define LARGE_AREA ((size_t)256 << 30)
#define SMALL_MAX ((size_t)256 << 10)
#define GROWTH ((size_t)256 << 10) /* the small area is made usable in such steps */
#define MARGIN ((size_t)64 << 10)  /* of it stays poisoned beyond the last block */
#define LARGE_BLOCKS_MAX 1024
#define IMPOSSIBLE_SIZE ((size_t)1 << 40) /* the sanitizer returns NULL from here on */
#define ALIGNMENT 16

/* The sanitizer fills the start of a new block with this, and code may depend on it by mistake. */
#define JUNK 0xbe
#define JUNK_BYTES 4096

#define LIVE 0x6c6976656c697665U
#define FREED 0x6672656566726565U

/* It lies in the redzone before a small block. */
typedef struct {
    uint64_t size;
    uint64_t state;
} Header;

/* A large block has pages of its own, between pages that cannot be used. */
typedef struct {
    uintptr_t start;
    Header header;
} LargeBlock;

static KEPT_STRUCT
{
    bool open;
    Span small;
    Span large;
    uintptr_t small_next;
    uintptr_t small_usable;
    uintptr_t large_next;
    LargeBlock *blocks;
    size_t n_blocks;
    uint64_t large_bytes;
}
arena KEPT;

void arena_prepare(void)
{
    /* Aligned so that its shadow fills whole pages. */
    const size_t step = PAGE_BYTES * ASAN_GRANULE;
    long start = asan_present() ? SYS(mmap, NULL, SMALL_AREA + LARGE_AREA + step, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                : -1;
    if (sys_failed(start))
        return;
    arena.small.start = ((uintptr_t)start + step - 1) & -step;
    arena.small.end = arena.large.start = arena.small.start + SMALL_AREA;
    arena.large.end = arena.large.start + LARGE_AREA;
    arena.small_next = arena.small_usable = arena.small.start;
    arena.large_next = arena.large.start;
    arena.blocks = sys_reserve(LARGE_BLOCKS_MAX * sizeof *arena.blocks);
    arena.open = true;

    /* Whatever was mapped here before may have left its shadow behind. */
    Span shadow = {(uintptr_t)asan_shadow(arena.small.start),
                   (uintptr_t)asan_shadow(arena.large.end)};
    SYS(madvise, shadow.start, shadow.end - shadow.start, MADV_DONTNEED);
    rewind_exclude(shadow);
}

void arena_close(void)
{
    arena.open = false;
}

bool arena_holds(uintptr_t address)
{
    return address >= arena.small.start && address < arena.small_usable;
}

/* A string instruction takes longer to start than a short loop takes to finish. */
static inline void fill_shadow(uint8_t *shadow, uint8_t byte, size_t count)
{
    if (count > 32) {
        sys_fill(shadow, byte, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        ((volatile uint8_t *)shadow)[i] = byte;
}

/* It may fill up to the next multiple of ALIGNMENT. */
static inline void fill_block(uintptr_t start, uint8_t byte, size_t size)
{
    if (size > 256) {
        sys_fill((void *)start, byte, size);
        return;
    }
    __m128i bytes = _mm_set1_epi8((char)byte);
    for (size_t i = 0; i < size; i += ALIGNMENT)
        *(volatile __m128i *)(start + i) = bytes;
}

static bool make_usable(uintptr_t end)
{
    while (arena.small_usable < end + MARGIN) {
        if (arena.small_usable == arena.small.end ||
            SYS(mprotect, arena.small_usable, GROWTH, PROT_READ | PROT_WRITE) < 0)
            return false;
        sys_fill(asan_shadow(arena.small_usable), ASAN_HEAP_REDZONE, GROWTH / ASAN_GRANULE);
        atomic_signal_fence(memory_order_seq_cst);
        arena.small_usable += GROWTH;
    }
    return true;
}

static void *allocate_small(size_t size, bool zeroed)
{
    size_t redzone = size < 128 ? 32 : size < 4096 ? 128 : 512;
    uintptr_t start = arena.small_next + redzone;
    uintptr_t end = (start + size + ALIGNMENT - 1) & -ALIGNMENT;
    if (!make_usable(end))
        return NULL;
    /* First, so that a reset covers the block wherever the watchdog ends the execution. */
    arena.small_next = end;
    atomic_signal_fence(memory_order_seq_cst);
    ((Header *)start)[-1] = (Header){size, LIVE};
    size_t junk = zeroed ? 0 : size < JUNK_BYTES ? size : JUNK_BYTES;
    fill_block(start, JUNK, junk);
    fill_block(start + junk, 0, size - junk);
    fill_shadow(asan_shadow(start), 0, size / ASAN_GRANULE);
    if (size % ASAN_GRANULE)
        *asan_shadow(start + size) = size % ASAN_GRANULE;
    return (void *)start;
}

/* Poisons or clears the rest of a large block's last page. */
static void mark_tail(const LargeBlock *block, bool poisoned)
{
    uintptr_t end = block->start + block->header.size;
    uint8_t *shadow = asan_shadow(end);
    sys_fill(shadow, poisoned ? ASAN_HEAP_REDZONE : 0, asan_shadow(PAGE_UP(end)) - shadow);
    if (poisoned && end % ASAN_GRANULE)
        *shadow = end % ASAN_GRANULE;
}

static void *allocate_large(size_t size, bool zeroed)
{
    watchdog_check_memory(arena.large_bytes + size);
    uintptr_t start = arena.large_next + 16 * PAGE_BYTES;
    if (arena.n_blocks == LARGE_BLOCKS_MAX || start + size + PAGE_BYTES > arena.large.end)
        return NULL;
    shadow_hold();
    bool mapped = SYS(mprotect, start, PAGE_UP(size), PROT_READ | PROT_WRITE) == 0;
    if (mapped) {
        arena.blocks[arena.n_blocks] = (LargeBlock){start, {size, LIVE}};
        mark_tail(&arena.blocks[arena.n_blocks++], true);
        arena.large_next = PAGE_UP(start + size);
        arena.large_bytes += size;
        sys_fill((void *)start, JUNK, zeroed ? 0 : JUNK_BYTES);
    }
    shadow_release();
    return mapped ? (void *)start : NULL;
}

static void release_large(LargeBlock *block)
{
    SYS(mmap, block->start, PAGE_UP(block->header.size), PROT_NONE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    mark_tail(block, false);
    arena.large_bytes -= block->header.size;
    block->header.state = FREED;
}

void *__vivo_arena_allocate(size_t size, bool zeroed)
{
    if (!shadow_running() || size >= IMPOSSIBLE_SIZE)
        return NULL;
    if (!arena.open) {
        watchdog_check_memory(size);
        return NULL;
    }
    return size <= SMALL_MAX ? allocate_small(size ? size : 1, zeroed)
                             : allocate_large(size, zeroed);
}

static LargeBlock *find_large(uintptr_t start)
{
    for (size_t i = arena.n_blocks; i-- > 0;) {
        if (arena.blocks[i].start == start)
            return &arena.blocks[i];
    }
    return NULL;
}

/* The header of a block that is in use. Any other address in the arena ends the execution. */
static Header *live_header(uintptr_t start)
{
    Header *header = NULL;
    if (start >= arena.large.start) {
        LargeBlock *block = find_large(start);
        header = block ? &block->header : NULL;
    } else if (start % ALIGNMENT == 0 && start > arena.small.start && start < arena.small_next &&
               *asan_shadow(start - 1) == ASAN_HEAP_REDZONE) {
        header = (Header *)start - 1;
    }
    if (!header || header->state != LIVE)
        faults_fail(OUTCOME_CRASHED, header && header->state == FREED ? "double-free" : "bad-free",
                    "", 0);
    return header;
}

static bool is_own(const void *block)
{
    return (uintptr_t)block - arena.small.start < arena.large.end - arena.small.start;
}

bool __vivo_arena_free(void *block)
{
    if (!is_own(block))
        return false;
    uintptr_t start = (uintptr_t)block;
    Header *header = live_header(start);
    if (start >= arena.large.start) {
        shadow_hold();
        release_large(find_large(start));
        shadow_release();
    } else {
        header->state = FREED;
        fill_shadow(asan_shadow(start), ASAN_HEAP_FREED,
                    (header->size + ASAN_GRANULE - 1) / ASAN_GRANULE);
    }
    return true;
}

bool __vivo_arena_size(const void *block, size_t *size)
{
    if (!is_own(block))
        return false;
    *size = live_header((uintptr_t)block)->size;
    return true;
}

void arena_reset(void)
{
    if (arena.small_next != arena.small.start)
        sys_fill(asan_shadow(arena.small.start), ASAN_HEAP_REDZONE,
                 (arena.small_next - arena.small.start) / ASAN_GRANULE);
    arena.small_next = arena.small.start;
    for (size_t i = 0; i < arena.n_blocks; i++) {
        if (arena.blocks[i].header.state == LIVE)
            release_large(&arena.blocks[i]);
    }
    arena.n_blocks = 0;
    arena.large_next = arena.large.start;
}

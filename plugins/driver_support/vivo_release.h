/* Releases what executions leave allocated, so that it neither piles up nor counts as a leak.
 *
 * A library may keep a block in a global from one execution to the next, so not all that is left
 * may be freed. Leftovers gather for a while; then those that no global leads to are released. */
#pragma once

#include <elf.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define RELEASE_SLOTS ((size_t)1 << 17)
#define RELEASE_AFTER_BLOCKS (RELEASE_SLOTS / 8)
#define RELEASE_AFTER_BYTES ((size_t)64 << 20)

/* Neither the sanitizer nor the fuzzer is to see this code. */
#define RELEASE_HIDDEN __attribute__((no_sanitize("address", "memory", "undefined", "coverage")))

typedef struct {
    uintptr_t start;
    size_t size;
    int is_reachable;
} ReleaseBlock;

static struct {
    ReleaseBlock slots[RELEASE_SLOTS]; /* open addressing, by start */
    ReleaseBlock sorted[RELEASE_SLOTS];
    ReleaseBlock *unscanned[RELEASE_SLOTS];
    size_t n_blocks, n_bytes, n_sorted, n_unscanned;
    size_t kept_blocks, kept_bytes; /* by the last collection */
    int is_tracking;
    char lock;
} release;

/* <link.h> has these only under a feature macro, which is the library's to choose. */
typedef struct {
    uintptr_t address;
    const char *name;
    const Elf64_Phdr *segments;
    Elf64_Half n_segments;
    unsigned long long n_loaded, n_unloaded;
    size_t tls_id;
    void *tls_data;
} ReleaseModule;

int release_each_module(int (*visit)(ReleaseModule *, size_t, void *),
                        void *data) __asm__("dl_iterate_phdr");

__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

RELEASE_HIDDEN static size_t release_home(uintptr_t start)
{
    return (start * 0x9e3779b97f4a7c15U >> 32) % RELEASE_SLOTS;
}

/* Takes the lock, and gives the block's slot or the free one where it belongs. */
RELEASE_HIDDEN static size_t release_find(uintptr_t start)
{
    while (__atomic_test_and_set(&release.lock, __ATOMIC_ACQUIRE))
        ;
    size_t slot = release_home(start);
    while (release.slots[slot].start && release.slots[slot].start != start)
        slot = (slot + 1) % RELEASE_SLOTS;
    return slot;
}

RELEASE_HIDDEN static void release_note_malloc(const volatile void *block, size_t size)
{
    if (!block || !release.is_tracking)
        return;
    size_t slot = release_find((uintptr_t)block);
    if (release.n_blocks < RELEASE_SLOTS / 4 * 3) {
        release.n_blocks += !release.slots[slot].start;
        release.n_bytes += size;
        release.slots[slot].start = (uintptr_t)block;
        release.slots[slot].size = size;
    }
    __atomic_clear(&release.lock, __ATOMIC_RELEASE);
}

RELEASE_HIDDEN static void release_note_free(const volatile void *block)
{
    size_t hole = release_find((uintptr_t)block);
    if (release.slots[hole].start) {
        release.n_blocks--;
        release.n_bytes -= release.slots[hole].size;
        /* Later blocks of the run move up, so that a search still finds them. */
        for (size_t next = hole; release.slots[next = (next + 1) % RELEASE_SLOTS].start;) {
            size_t strayed = (next - release_home(release.slots[next].start)) % RELEASE_SLOTS;
            if (strayed >= (next - hole) % RELEASE_SLOTS) {
                release.slots[hole].start = release.slots[next].start;
                release.slots[hole].size = release.slots[next].size;
                hole = next;
            }
        }
        release.slots[hole].start = 0;
    }
    __atomic_clear(&release.lock, __ATOMIC_RELEASE);
}

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer) || \
    __has_feature(memory_sanitizer)
#include <sanitizer/allocator_interface.h>

__attribute__((constructor)) static void release_install(void)
{
    __sanitizer_install_malloc_and_free_hooks(release_note_malloc, release_note_free);
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

RELEASE_HIDDEN void *malloc(size_t size)
{
    void *block = __libc_malloc(size);
    release_note_malloc(block, size);
    return block;
}

RELEASE_HIDDEN void *calloc(size_t count, size_t size)
{
    void *block = __libc_calloc(count, size);
    release_note_malloc(block, count * size);
    return block;
}

RELEASE_HIDDEN void *realloc(void *old, size_t size)
{
    release_note_free(old);
    void *block = __libc_realloc(old, size);
    release_note_malloc(block, size);
    return block;
}

RELEASE_HIDDEN void free(void *block)
{
    release_note_free(block);
    __libc_free(block);
}
#endif

RELEASE_HIDDEN static void release_mark(uintptr_t address)
{
    size_t low = 0, high = release.n_sorted;
    if (address < release.sorted[0].start)
        return;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (release.sorted[middle].start <= address)
            low = middle;
        else
            high = middle;
    }
    ReleaseBlock *block = &release.sorted[low];
    if (address - block->start <= block->size && !block->is_reachable) {
        block->is_reachable = 1;
        release.unscanned[release.n_unscanned++] = block;
    }
}

RELEASE_HIDDEN static void release_scan(uintptr_t start, size_t size)
{
    for (uintptr_t at = (start + 7) / 8 * 8; at + 8 <= start + size; at += 8) {
        if (at - (uintptr_t)&release >= sizeof release)
            release_mark(*(const uintptr_t *)at);
    }
}

RELEASE_HIDDEN static int release_scan_module(ReleaseModule *module, size_t size, void *data)
{
    (void)size;
    (void)data;
    for (size_t i = 0; i < module->n_segments; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            release_scan(module->address + segment->p_vaddr, segment->p_memsz);
        else if (segment->p_type == PT_TLS && module->tls_data)
            release_scan((uintptr_t)module->tls_data, segment->p_memsz);
    }
    return 0;
}

RELEASE_HIDDEN static int release_compare(const void *left, const void *right)
{
    uintptr_t a = ((const ReleaseBlock *)left)->start, b = ((const ReleaseBlock *)right)->start;
    return (a > b) - (a < b);
}

RELEASE_HIDDEN static void release_collect(void)
{
    release.n_sorted = 0;
    for (size_t slot = 0; slot < RELEASE_SLOTS; slot++) {
        if (release.slots[slot].start)
            release.sorted[release.n_sorted++] = release.slots[slot];
    }
    qsort(release.sorted, release.n_sorted, sizeof *release.sorted, release_compare);
    release_each_module(release_scan_module, NULL);
    for (pthread_key_t key = 0; key < 1024; key++)
        release_mark((uintptr_t)pthread_getspecific(key));
    while (release.n_unscanned) {
        const ReleaseBlock *block = release.unscanned[--release.n_unscanned];
        release_scan(block->start, block->size);
    }
    for (size_t i = 0; i < release.n_sorted; i++) {
        if (!release.sorted[i].is_reachable)
            free((void *)release.sorted[i].start);
    }
    release.kept_blocks = release.n_blocks;
    release.kept_bytes = release.n_bytes;
}

/* These two enclose an execution. */
RELEASE_HIDDEN static void release_begin(void)
{
    if (__lsan_disable)
        __lsan_disable();
    release.is_tracking = 1;
}

RELEASE_HIDDEN static void release_end(void)
{
    release.is_tracking = 0;
    if (__lsan_enable)
        __lsan_enable();
    if (release.n_blocks > release.kept_blocks + RELEASE_AFTER_BLOCKS ||
        release.n_bytes > release.kept_bytes + RELEASE_AFTER_BYTES)
        release_collect();
}

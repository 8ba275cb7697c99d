/* The heap of a frozen host's shadow executions, under AddressSanitizer.
 *
 * The sanitizer's own allocator scatters its writes over many pages and maps memory as it goes,
 * which makes a rewind slow or impossible. The arena stands in for it from the point on, and is
 * reset at once. It poisons as the sanitizer does, and lays blocks out so that an access that the
 * sanitizer would report is reported here too. Its gaps are wider, so it also sees some that the
 * sanitizer misses. To confirm those, a fresh host can use the arena as well.
 *
 *   interpose/      malloc and its kin, which ask the arena first
 *   arena.c         chooses the area, checks frees and counts memory
 *   arena_small.c   blocks in size classes
 *   arena_large.c   blocks with pages of their own
 *   arena_report.c  what a report says of a block
 *
 * C++'s new and delete stay with the sanitizer. Only the point's thread allocates from the arena.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugins/wire/unit.h"

/* The alignment that stands for none in particular. Every block is aligned to twice this. */
#define ARENA_ANY_ALIGNMENT 8

typedef struct {
    uintptr_t start;
    size_t size;
    bool freed;
} ArenaBlock;

/* At the point, once the host's mappings are known. */
void arena_prepare(void);

void arena_reset(void);

/* The sanitizer's allocator serves all further blocks of this process. The arena is not made for
 * threads. */
void arena_close(void);

/* True if the page at `address` is among the arena's small blocks, and so can be read and
 * written. */
bool arena_holds(uintptr_t address);

/* The block of this execution that holds `address`, or else a nearest one. False if the address
 * is not the arena's, or no block is near. */
bool arena_find(uintptr_t address, ArenaBlock *block);

/* For the interposers of malloc and its kin. The first returns NULL, and the others false, where
 * the sanitizer's allocator must serve. `alignment` is a power of two. An address of the arena at
 * which no live block starts ends the execution; `freeing` says under which kind. */
VIVO_EXPORT void *__vivo_arena_allocate(size_t size, size_t alignment, bool zeroed);
VIVO_EXPORT bool __vivo_arena_free(void *start);
VIVO_EXPORT bool __vivo_arena_size(const void *start, bool freeing, size_t *size);

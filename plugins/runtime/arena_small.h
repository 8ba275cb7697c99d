/* The arena's blocks of up to about 300 KiB.
 *
 * The sanitizer sorts blocks into size classes. Each class has a region of its own, in which it
 * hands out slots of one size in rising order. What lies at some distance from a block is therefore
 * poisoned, unless a block of the same class happens to be there.
 *
 * This module has the same classes and puts each block at the same offset as the sanitizer would.
 * But a class has two regions here, the lanes, which lie far apart, and its blocks take turns:
 *
 *   sanitizer   |0|1|2|3|4|
 *   lane 0      |0| |2| |4|
 *   lane 1      | |1| |3| |
 *
 * So from any block, what can be reached here can also be reached under the sanitizer, and each
 * block has more than its own size of poison on both sides. */
#pragma once

#include "plugins/runtime/arena.h"
#include "plugins/runtime/sys.h"

#define ARENA_SMALL_BYTES ((size_t)192 << 30)

/* `area` has ARENA_SMALL_BYTES that cannot be accessed, with a clean shadow. A freed slot is used
 * again only after `quarantine_bytes` of others have been freed. */
void arena_small_prepare(Span area, size_t quarantine_bytes);
void arena_small_reset(void);

/* The start of a new block, whose bytes are arbitrary. 0 if it is too large, or there is no room.
 */
uintptr_t arena_small_allocate(size_t size, size_t alignment);

/* Returns the block's size, or 0 if no live block starts at this address of the area. Without
 * `reusable` it may be called by any thread, and the slot is never used again. */
size_t arena_small_free(uintptr_t start, bool reusable);

/* As arena_find and arena_holds, for an address in the area. */
bool arena_small_find(uintptr_t address, ArenaBlock *block);
bool arena_small_holds(uintptr_t address);

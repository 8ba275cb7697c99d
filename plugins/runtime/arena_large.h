/* The arena's large blocks. Each has pages of its own, and on both sides more than its own size of
 * addresses that may not be used. No address is used twice in an execution. */
#pragma once

#include "plugins/runtime/arena.h"
#include "plugins/runtime/sys.h"

#define ARENA_LARGE_BYTES ((size_t)512 << 30)

/* `area` has ARENA_LARGE_BYTES that cannot be accessed, with a clean shadow. */
void arena_large_prepare(Span area);
void arena_large_reset(void);

/* The start of a new block of zeros; 0 if there is no room. */
uintptr_t arena_large_allocate(size_t size, size_t alignment);
void arena_large_free(const ArenaBlock *block);

/* As arena_find, for an address in the area. */
bool arena_large_find(uintptr_t address, ArenaBlock *block);

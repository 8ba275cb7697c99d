/* The heap of a frozen host's shadow executions, under AddressSanitizer.
 *
 * The sanitizer's own allocator scatters its writes over many pages and maps memory as it goes,
 * which makes a rewind slow or impossible. The arena hands out fresh bytes between redzones, never
 * reuses them within an execution, and is reset at once. It poisons as the sanitizer does, so the
 * same accesses are errors; a fresh host, which has no arena, then gives the full report. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugins/wire/unit.h"

/* At the point, once the host's mappings are known. */
void arena_prepare(void);

void arena_reset(void);

/* No more blocks come from the arena in this process: it is not made for threads. */
void arena_close(void);

/* True if the page at `address` is among the arena's small blocks. */
bool arena_holds(uintptr_t address);

/* For the interposers of malloc and its kin. The first returns NULL, and the others false, where
 * the sanitizer's allocator must serve. */
VIVO_EXPORT void *__vivo_arena_allocate(size_t size, bool zeroed);
VIVO_EXPORT bool __vivo_arena_free(void *block);
VIVO_EXPORT bool __vivo_arena_size(const void *block, size_t *size);

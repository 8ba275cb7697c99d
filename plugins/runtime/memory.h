/* The host's memory and files, as the argument codec needs them. */
#pragma once

#include "core/args/args.h"

extern const ArgMemory host_memory;

/* See ArgMemory. `exact` may be NULL. */
size_t memory_extent(const void *address, size_t limit, bool *exact);

/* Whether it lies in a heap block that has been freed. Only AddressSanitizer can tell. */
bool memory_is_freed(uintptr_t address);

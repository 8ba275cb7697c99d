/* The process's mappings as they were at the point. */
#pragma once

#include "plugins/runtime/sys.h"

typedef struct {
    Span span;
    int protection;
} Mapping;

/* Grows the stack to its limit, makes the host's shared mappings private, so that no write to
 * them is seen outside, and takes note of all. False if the kernel does not tell. */
bool maps_freeze(void);

/* The mapping that held `address`, or NULL; always NULL before maps_freeze. */
const Mapping *maps_find(uintptr_t address);

/* All of them, in order of address. */
const Mapping *maps_all(size_t *count);

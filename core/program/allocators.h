/* Functions that allocate memory. */
#pragma once

#include <stdbool.h>

/* Whether a function or a pointer to one is named like malloc, strdup or a wrapper of them. */
bool name_is_allocator(const char *name);

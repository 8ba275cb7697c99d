/* What a function can run before it returns: itself, and all that it calls, directly or through
 * the indirect calls that were seen. `indirect_calls` is of IndirectCall, or NULL. */
#pragma once

#include "core/program/program.h"

typedef struct {
    uint32_t functions;
    uint32_t blocks;
} ClosureSize;

/* One for each function of the program, by index; free with g_free(). It takes a few tenths of a
 * second for 20,000 functions. */
ClosureSize *closure_sizes(const Program *program, const GArray *indirect_calls);

/* The indices (uint32_t) of one function's closure, nearest first, so beginning with its own. */
GArray *closure_functions(const Program *program, const GArray *indirect_calls, uint32_t function);

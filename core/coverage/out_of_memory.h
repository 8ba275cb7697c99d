/* Tells the branches that only a failed allocation makes take their other side: tests of what an
 * allocator returns, or a function that passes such a failure on. Private to core/coverage. */
#pragma once

#include "core/program/program.h"

typedef struct OutOfMemory OutOfMemory;

/* Borrows the program, and the BlockMarks that tell what executions have run. */
OutOfMemory *out_of_memory_new(const Program *program, const uint8_t *marks);
void out_of_memory_free(OutOfMemory *finder);

bool out_of_memory_leads_to(OutOfMemory *finder, const Edge *side);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutOfMemory, out_of_memory_free)

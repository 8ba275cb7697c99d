/* Memory mappings in the sandbox. Those that an execution makes are unmapped after it; a change
 * to any other cannot be rewound. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

void mappings_prepare(void);

CallHandler mappings_map, mappings_remap, mappings_unmap, mappings_protect, mappings_advise;

/* The break stays where it is, so that malloc turns to mmap. */
CallHandler mappings_keep_break;

void mappings_undo(void);

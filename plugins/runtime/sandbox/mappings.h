/* Memory mappings in the sandbox. Those that an execution makes are unmapped after it; a change
 * to any other cannot be rewound. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

void mappings_prepare(void);

/* False if the call is not about mappings. */
bool mappings_handle(const Syscall *call, long *result);

void mappings_undo(void);

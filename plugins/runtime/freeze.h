/* What happens at the call that the request names. */
#pragma once

#include "core/args/args.h"

/* Returns within a shadow execution, with its arguments in the frame: once for REQUEST_ONCE, and
 * for REQUEST_FREEZE once for each execution, in descendants of the frozen process. An input point
 * has no frame. `caller` is the address to which the hook returns. */
void freeze_at_call(void *frame, const ArgValues *host, uintptr_t caller);

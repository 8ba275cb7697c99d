/* What happens at the call that the order names. */
#pragma once

#include "core/args/args.h"

/* Returns within a shadow execution, with its arguments in the frame: once for REQUEST_ONCE, and
 * for REQUEST_FREEZE once for each execution, in descendants of the frozen process. */
void freeze_at_call(void *frame, const ArgValues *host);

/* What happens at the call that the order names. */
#pragma once

#include "core/args/args.h"

/* Returns within a shadow execution, with its arguments in the frame: once for ORDER_ONCE, and
 * for ORDER_FREEZE once for each execution, in descendants of the frozen process. */
void freeze_at_call(void *frame, const ArgValues *host);

/* Telling a point's calls apart: logging them for REQUEST_RECORD, and knowing one again. `caller`
 * is the address to which __vivo_enter returns. */
#pragma once

#include "core/args/args.h"

void calls_record_enter(const void *frame, uintptr_t caller);
void calls_record_leave(void);

/* True from a recorded call on, for as long as coverage counts towards the point. */
bool calls_covering(void);

/* If this is the call that the order names, what the host passed to it; else NULL. Only one call
 * in all of the host's processes gets an answer. */
const ArgValues *calls_match(const void *frame, uintptr_t caller);

/* The system calls that work on descriptors. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

/* False if the call is none of them. */
bool io_handle(Call *call, long *result);

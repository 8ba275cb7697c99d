/* The system calls that work on descriptors. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

/* False if the call is none of them. */
bool io_handle(Syscall *call, long *result);

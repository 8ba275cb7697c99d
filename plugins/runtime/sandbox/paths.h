/* The system calls that work on paths. They read the real files, and change only stand-ins. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

/* False if the call is none of them. */
bool paths_handle(const Syscall *call, long *result);

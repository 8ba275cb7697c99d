/* A system call that the sandbox has trapped. Each handler returns what the kernel would. */
#pragma once

#include <ucontext.h>

#include "plugins/runtime/sys.h"

typedef struct {
    long number;
    long args[6];
    ucontext_t *context;
} Syscall;

/* Makes the call as it is. */
long call_pass(const Syscall *call);

/* The same for one that may wait. The watchdog may end the execution meanwhile. */
long call_pass_waiting(const Syscall *call);

/* Makes the call, which the process cannot be rewound from; see rewind_give_up. */
long call_pass_for_good(const Syscall *call, const char *reason);

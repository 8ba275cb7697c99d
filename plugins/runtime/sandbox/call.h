/* A system call that the sandbox has caught, and what any handler can do with it. */
#pragma once

#include <ucontext.h>

#include "plugins/runtime/sys.h"

#define SYSCALL_INSTRUCTION_BYTES 2

/* A result: the call is to be made again, after the signal handler that is now due. */
#define CALL_RESTART (-512L)

typedef struct {
    long number;
    long args[6];
    ucontext_t *context; /* NULL if it came by a shortcut */
    const char *name;    /* as the host made it; NULL if the table does not know it */
} Syscall;

/* Returns what the kernel would: a failure is a negative errno. It may change the call. */
typedef long CallHandler(Syscall *call);

/* Makes the call as it is. */
CallHandler call_pass;

/* The same for one that may wait. Meanwhile the watchdog may end the execution, and one of the
 * execution's timers may interrupt the call. */
CallHandler call_pass_waiting;

/* The same for at most `*left`, to which one of the arguments points. It is kept up to date. */
long call_pass_waiting_for(Syscall *call, struct timespec *left);

/* Makes the call, which the process cannot be rewound from; see rewind_give_up. */
long call_pass_for_good(Syscall *call, const char *reason);

/* The answer to this call may not be the kernel's. */
void call_note_inexact(const Syscall *call);

/* Notes that, and returns the negative `error`. */
long call_refuse(const Syscall *call, int error);

/* The name of the first such call of this execution, or "". */
const char *call_first_inexact(void);

/* Copy from and to an argument. They return 0 or -EFAULT. */
long call_read(void *to, long address, size_t size);
long call_write(long address, const void *from, size_t size);

/* Around each handler. */
void call_lock(void);
void call_unlock(void);

void call_note_thread(void);
bool call_has_threads(void);

/* Between executions. True if the last one has made any call. */
bool call_reset(void);

/* Signals in the sandbox. The runtime's own can be neither blocked nor taken over. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

#define SIGNALS_FAULTS                                                                    \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
     SIGNAL_BIT(SIGTRAP))

void signals_prepare(void);

/* Blocks what the host had blocked at the point. */
void signals_restore_mask(void);

/* False if the call is not about signals. */
bool signals_handle(const Syscall *call, long *result);

/* The process sends a signal to one of its own threads. */
long signals_raise(const Syscall *call, long thread, int number);

void signals_undo(bool abruptly);

/* Signals in the sandbox. The runtime's own can be neither blocked nor taken over. */
#pragma once

#include "plugins/runtime/sandbox/call.h"
#include "plugins/runtime/watchdog.h"

#define SIGNAL_MAX 64
#define SIGNALS_FAULTS                                                                    \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
     SIGNAL_BIT(SIGTRAP))
#define SIGNALS_RESERVED (SIGNALS_FAULTS | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(WATCHDOG_SIGNAL))
#define SIGNALS_ANY_THREAD 0

/* What a signal does to a call in which the sending thread waits. The later ones weigh more. */
typedef enum {
    SIGNAL_UNNOTICED,
    SIGNAL_RESTARTS,
    SIGNAL_INTERRUPTS,
} SignalEffect;

void signals_prepare(void);

/* Blocks what the host had blocked at the point. */
void signals_restore_mask(void);

/* Whether the host had a handler for it at the point. */
bool signals_host_handles(int number);

CallHandler signals_change_action, signals_change_mask, signals_alternate_stack;

/* From a handler of the runtime's that has interrupted `context`: sends a signal to a thread of the
 * process, to arrive once that handler has returned. If its action is to end the process, the
 * execution fails. `info` needs only the number, unless it has a code. */
SignalEffect signals_send(const ucontext_t *context, long thread, const siginfo_t *info);

void signals_undo(bool abruptly);

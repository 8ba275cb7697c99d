/* The timers of an execution: alarm, setitimer and timer_create.
 *
 * The kernel is not told of them, since its signal could arrive while the runtime's state is half
 * changed. They are looked at after each system call and at each tick of the watchdog, so they can
 * be late by one tick. An interval timer that the host had running, with a handler, starts each
 * execution with the time that it had left. */
#pragma once

#include "plugins/runtime/sandbox/signals.h"

/* After signals_prepare. */
void timers_prepare(void);

CallHandler timers_alarm, timers_set_interval, timers_get_interval;
CallHandler timers_create, timers_set, timers_get, timers_get_overrun, timers_delete;

/* Whether any is running. */
bool timers_any(void);

/* Sends the signals of those that are due; see signals_send. */
SignalEffect timers_fire(const ucontext_t *context);

void timers_undo(void);

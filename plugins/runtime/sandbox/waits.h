/* The system calls that wait for a time at most. Each goes on with the time that is left when the
 * watchdog's tick has interrupted it. A signal mask for the wait is ignored. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

CallHandler waits_sleep, waits_futex, waits_signal;
CallHandler waits_poll, waits_ppoll, waits_pselect, waits_epoll;

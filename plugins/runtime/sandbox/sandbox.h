/* Keeping shadow executions from changing anything outside their process.
 *
 * The problem. An execution must see what the kernel would show it, or correct code fails. Yet
 * nothing that it does may last, since the next one starts from the same point.
 *
 * The idea. A seccomp filter (filter.h) turns each system call into a signal. Its handler looks the
 * call up in one table (table.c), whose row says which of four things happens:
 *
 *   - The call changes nothing, and is passed to the kernel.
 *   - It is passed on with a note of how to undo it: descriptors.h, mappings.h, signals.h.
 *   - It is imitated in memory: files.h, timers.h, process.h.
 *   - It is refused, as is every call without a row. The execution is then no longer one that the
 *     host could have alone, and call_first_inexact() says so.
 *
 * A signal costs ten times a simple system call, so the places in libc that make many calls are
 * changed to enter the table directly: shortcuts.h.
 *
 * Who runs what. Handlers run in the thread that made the call, one at a time under the lock of
 * call.h, and on the signal stack if the thread has one. sandbox_undo runs between executions, when
 * there is no other thread. All state is KEPT, so that each module undoes its own.
 *
 * Landlock is the backstop. All this guards against accidents: code that means harm can escape. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

/* For this process and its descendants, for good. Returns what went wrong, or NULL. */
const char *sandbox_enter(bool threaded);

/* For the watchdog's handler, which has interrupted `context`: lets the execution's timers run. */
void sandbox_tick(ucontext_t *context);

/* Undoes the system calls of the execution that has ended. `abruptly`: it may have ended within
 * a signal handler. */
void sandbox_undo(bool abruptly);

/* Keeping shadow executions from changing anything outside their process.
 *
 * A seccomp filter turns each system call into a signal, whose handler carries the call out on
 * private stand-ins, notes how to undo it, or refuses it. A call that it does not know is refused.
 * Landlock is the backstop. This guards against accidents: code that means harm can escape. */
#pragma once

#include <stdbool.h>

/* For this process and its descendants, for good. Returns what went wrong, or NULL. */
const char *sandbox_enter(bool threaded);

/* Undoes the system calls of the execution that has ended. `abruptly`: it may have ended within
 * a signal handler. */
void sandbox_undo(bool abruptly);

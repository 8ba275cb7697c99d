/* Noticing that a shadow execution has failed: sanitizer errors and fatal signals. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "plugins/wire/outcome.h"

/* Installs the handlers, in the process that runs executions. */
void faults_take_over(void);

/* Ends the execution. In a fresh host it first writes a report under `kind`, with the stack from
 * `address` on, or from the caller if that is 0. */
_Noreturn void faults_fail(Outcome outcome, const char *kind, const char *detail,
                           uintptr_t address);

/* As faults_fail, for the default action of a signal. */
_Noreturn void faults_fail_by_signal(int number, uintptr_t address);

/* Ends the execution if it has leaked. */
void faults_check_leaks(void);

/* True while a sanitizer is at work on a report or a leak check, which the sandbox and the
 * watchdog must let it finish. */
bool faults_reporting(void);

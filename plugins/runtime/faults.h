/* Noticing that a shadow execution has failed: sanitizer errors and fatal signals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugins/wire/outcome.h"

/* Installs the handlers, in the process that runs executions. From here on the sanitizer also
 * reports an allocation that can never succeed, where it has so far returned NULL to the host. In a
 * fresh host it also starts to look for a use after return. */
void faults_take_over(void);

/* Ends the execution. In a fresh host it first writes a report under `kind`, with the stack from
 * `address` on, or from the caller if that is 0. */
_Noreturn void faults_fail(Outcome outcome, const char *kind, const char *detail,
                           uintptr_t address);

/* As faults_fail, for the default action of a signal. */
_Noreturn void faults_fail_by_signal(int number, uintptr_t address);

/* As faults_fail, for a wrong call of the allocator with an address of the arena. */
_Noreturn void faults_fail_on_block(const char *kind, uintptr_t address);

/* Adds frames to a fresh host's report, and an empty line. */
void faults_write_stack(const uintptr_t *frames, size_t count);

/* True while a sanitizer is at work on a report or a leak check, which the sandbox and the
 * watchdog must let it finish. */
bool faults_reporting(void);
void faults_set_reporting(bool reporting);

/* Entering the sandbox without a signal.
 *
 * Nearly all of libc's system calls are a `syscall` and then a `cmp` of its result. Where such a
 * place has often trapped, the two become a jump to a stub, which calls the table on a stack of the
 * runtime's and then makes the comparison. If the call cannot be handled so, the stub makes it for
 * real, and it traps as before. Code is changed only between executions, so never in a fresh host,
 * where findings are confirmed. */
#pragma once

#include "plugins/runtime/sys.h"

void shortcuts_prepare(void);

/* The `syscall` instruction at this address has trapped. */
void shortcuts_count(uintptr_t address);

/* Between executions: changes the places that have become worth it. */
void shortcuts_install(void);

/* While this is off, stubs make their calls for real. */
void shortcuts_allow(bool allowed);

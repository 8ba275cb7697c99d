/* Putting memory back as it was at the point.
 *
 * A fork for each execution costs more than most executions do, and more still in a large host. But
 * an execution writes to few pages, and mostly to the same ones as the last. So all writable memory
 * is protected. The first write to a page faults, and the page is saved and stays open; after each
 * execution the open pages are copied back. No write can be missed, and the cost does not depend on
 * the size of the host. A page that has long stayed unchanged is closed again.
 *
 * This module owns the saved pages, and nothing else of a rewind. The executor (server.h) calls it
 * last, after the sandbox has undone the system calls and the arena has been reset. The runtime's
 * own state is KEPT or reserved (sys.h), and so is never put back. Coverage counters are ordinary
 * memory: the rewind clears them, and only those on open pages need to be read.
 *
 * It runs in the executor's only thread, partly in signal handlers. Whatever it could not undo,
 * such as a second thread, must call rewind_give_up first. The next execution then starts from a
 * fork. */
#pragma once

#include "plugins/runtime/sys.h"

/* Leaves these pages to their owner. Call it before rewind_start. */
void rewind_exclude(Span span);

void rewind_start(void);

/* True if the write that faulted may now be made again. */
bool rewind_on_fault(uintptr_t address);

/* Opens pages that the kernel is about to write, as it would fail instead of faulting. */
void rewind_open(uintptr_t address, size_t size);

/* Something is about to happen that cannot be undone: this execution is the process's last. All
 * memory is writable again afterwards. `reason` continues "the point ...". */
void rewind_give_up(const char *reason);

/* False before rewind_start and after rewind_give_up. */
bool rewind_is_exact(void);
const char *rewind_failure(void);

void rewind_restore(void);

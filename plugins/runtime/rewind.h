/* Putting memory back as it was at the point.
 *
 * All writable memory is protected. The first write to a page faults, and the page is saved and
 * stays open; after each execution the open pages are copied back. So no write can be missed, and
 * the cost does not depend on the size of the host. */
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

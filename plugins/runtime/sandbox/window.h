/* Mapping an input without the kernel.
 *
 * Tools often map their input for reading, and a real mapping costs as much as a short execution.
 * So an executor keeps one that can only be read, with unusable pages behind it, and fills it
 * through a second. AddressSanitizer stands in for the fault after an munmap. */
#pragma once

#include "plugins/runtime/sandbox/contents.h"

/* Behind a mapped file. Whether a read past its pages faults would otherwise depend on what happens
 * to lie there. A 32-bit offset reaches no further. */
#define MAPPED_FILE_GUARD_BYTES ((size_t)1 << 32)

/* The address at which the first `size` bytes can be read, or 0 if the kernel must map them. */
uintptr_t window_open(const Contents *contents, size_t size);

/* False unless `span` is what window_open has given out. */
bool window_close(Span span);

void window_undo(void);

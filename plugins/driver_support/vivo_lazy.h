/* Lazy store: memory that takes its content from the input at the moment when it is first read.
 * The code that reads it must have been through `vivo-ir lazy`. It serves one thread. */
#pragma once

#include <setjmp.h>
#include <stddef.h>

/* An execution jumps here when it fails for what was invented and for no fault of the library's:
 * it runs off a chunk, or follows a null pointer that the input chose. */
extern jmp_buf vivo_lazy_exit;

/* Forgets all chunks. Values will come from `data`, and be zero when that is used up. */
void vivo_lazy_begin(const void *data, size_t size);

/* A chunk of unassigned memory. */
void *vivo_lazy_new(void);

/* The bytes of a stand-in for a file.
 *
 * They begin as someone else's, a fuzzed input or a real file, and are copied at the first change.
 * Small contents lie in a pool, where using them takes no system call. Large ones, and those that
 * are mapped, lie in a file in the kernel's memory. Failures are negative errnos. */
#pragma once

#include <sys/types.h>

#include "plugins/runtime/sys.h"

typedef struct {
    size_t size;
    uint8_t *bytes; /* unless there is a descriptor */
    size_t capacity;
    int fd; /* the runtime's; or 0 */
    bool borrowed;
} Contents;

void contents_prepare(void);

/* The bytes must stay as they are until the execution ends. */
Contents contents_of_bytes(const void *bytes, size_t size);

/* It takes `fd`, which is adopted and open for reading. */
Contents contents_of_file(int fd, size_t size);

/* `buffer` may be any address of the host's. These two return how many bytes they have moved. */
long contents_read(const Contents *contents, void *buffer, size_t size, off_t offset);
long contents_write(Contents *contents, const void *buffer, size_t size, off_t offset);

long contents_resize(Contents *contents, off_t size);

/* A descriptor to map. It stays the contents' own. */
long contents_descriptor(Contents *contents, bool for_writing);

void contents_free(Contents *contents);

/* Once all have been freed. */
void contents_empty_pool(void);

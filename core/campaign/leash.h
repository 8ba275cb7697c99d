/* Ties a campaign to the process that started it, which holds the other end of a socket. A byte
 * from there sets the campaign free. If the socket closes first, the holder is gone. */
#pragma once

#include "core/base/task.h"

typedef struct Leash Leash;

/* Cancels `task`, which must outlive the Leash, when the holder is gone. */
Leash *leash_new(int fd, Task *task);
void leash_free(Leash *leash);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leash, leash_free)

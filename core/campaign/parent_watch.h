/* Ties a campaign to the process that started it, which holds the other end of a socket. A byte
 * from there lets the campaign outlive it. If the socket closes first, the parent is gone. */
#pragma once

#include "core/base/task.h"

typedef struct ParentWatch ParentWatch;

/* Cancels `task`, which must outlive the ParentWatch, when the parent is gone. */
ParentWatch *parent_watch_new(int fd, Task *task);
void parent_watch_free(ParentWatch *parent);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParentWatch, parent_watch_free)

/* An advisory lock, held until it is freed or the process ends. Two locks conflict even within one
 * process. */
#pragma once

#include "core/base/task.h"

typedef struct FileLock FileLock;

typedef enum {
    FILE_LOCK_SHARED,
    FILE_LOCK_EXCLUSIVE,
} FileLockMode;

/* Waits for the lock on a folder or a file (made if missing), unless `task` is cancelled. */
FileLock *file_lock_new(const char *path, FileLockMode mode, Task *task, GError **error);

/* Does not wait: NULL with no error means that someone else holds it. */
FileLock *file_lock_try(const char *path, FileLockMode mode, GError **error);

void file_lock_free(FileLock *lock);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileLock, file_lock_free)

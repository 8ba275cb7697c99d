#include "core/base/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"

enum {
    LOCK_RETRY_MS = 10
};

struct FileLock {
    int fd;
};

FileLock *file_lock_try(const char *path, FileLockMode mode, GError **error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EISDIR)
        fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || flock(fd, (mode == FILE_LOCK_SHARED ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            error_set_errno(error, "cannot lock %s", path);
        files_close(&fd);
        return NULL;
    }
    FileLock *lock = g_new(FileLock, 1);
    lock->fd = fd;
    return lock;
}

FileLock *file_lock_new(const char *path, FileLockMode mode, Task *task, GError **error)
{
    /* A blocking flock() could not be cancelled from another thread. */
    while (!task_cancelled(task, error)) {
        GError *problem = NULL;
        FileLock *lock = file_lock_try(path, mode, &problem);
        if (problem)
            g_propagate_error(error, problem);
        if (lock || problem)
            return lock;
        poll(&(struct pollfd){.fd = task_cancel_fd(task), .events = POLLIN}, 1, LOCK_RETRY_MS);
    }
    return NULL;
}

void file_lock_free(FileLock *lock)
{
    if (!lock)
        return;
    /* Closing alone would leave it held by a child that is between fork and exec. */
    flock(lock->fd, LOCK_UN);
    close(lock->fd);
    g_free(lock);
}

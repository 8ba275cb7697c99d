#include "plugins/runtime/updated_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "plugins/runtime/request.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sys.h"

#define WATCHED_MAX 1024

typedef struct {
    char path[PATH_MAX]; /* absolute */
    struct stat status;
    uint64_t call;
} WatchedFile;

static WatchedFile *watched;
static size_t n_watched;

static bool is_unchanged(const WatchedFile *file)
{
    struct stat now = {0};
    return SYS(stat, file->path, &now) == 0 && now.st_size == file->status.st_size &&
           now.st_mtim.tv_sec == file->status.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == file->status.st_mtim.tv_nsec;
}

static void log_changed_files(void)
{
    fflush(NULL);
    for (size_t i = 0; i < n_watched; i++) {
        if (!is_unchanged(&watched[i]))
            request_log_one(LOG_WRITTEN, &watched[i].call, sizeof watched[i].call);
    }
}

void updated_files_watch(int folder, const char *path, uint64_t call)
{
    if (!watched) {
        watched = sys_reserve(WATCHED_MAX * sizeof *watched);
        atexit(log_changed_files);
    }
    if (n_watched == WATCHED_MAX) {
        request_log_one(LOG_WRITTEN, &call, sizeof call);
        return;
    }
    int fd = (int)SYS(openat, folder, path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return;
    WatchedFile *file = &watched[n_watched];
    file->call = call;
    if (SYS(fstat, fd, &file->status) == 0 && descriptors_path(fd, file->path, sizeof file->path))
        n_watched++;
    SYS(close, fd);
}

#include "plugins/runtime/sandbox/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "plugins/runtime/request.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"

#define STAND_INS_MAX 128
#define SUFFIX_MAX 16

static KEPT_STRUCT
{
    StandIn *all;
    size_t count;
    int empty_folder;
}
files KEPT;

void files_prepare(void)
{
    files.all = sys_reserve(STAND_INS_MAX * sizeof *files.all);
    files.empty_folder =
        descriptors_adopt(request_open_file(REQUEST_EMPTY_FOLDER, O_RDONLY | O_DIRECTORY));
}

bool files_any(void)
{
    return files.count > 0;
}

StandIn *files_find(const char *path)
{
    for (size_t i = 0; i < files.count; i++) {
        if (strcmp(files.all[i].path, path) == 0)
            return &files.all[i];
    }
    return NULL;
}

StandIn *files_find_replaced(const struct stat *status)
{
    for (size_t i = 0; status->st_ino && i < files.count; i++) {
        if (files.all[i].inode == status->st_ino && files.all[i].device == status->st_dev)
            return &files.all[i];
    }
    return NULL;
}

static void empty(StandIn *stand_in)
{
    if (stand_in->kind == STAND_IN_FILE)
        descriptors_discard(stand_in->fd);
    stand_in->kind = STAND_IN_REMOVED;
}

static StandIn *place(const char *path, StandInKind kind, int fd)
{
    StandIn *stand_in = files_find(path);
    if (stand_in) {
        empty(stand_in);
    } else if (files.count < STAND_INS_MAX && fd >= 0) {
        stand_in = &files.all[files.count++];
        snprintf(stand_in->path, sizeof stand_in->path, "%s", path);
    } else {
        if (kind == STAND_IN_FILE)
            descriptors_discard(fd);
        return NULL;
    }
    stand_in->kind = kind;
    stand_in->fd = fd;
    stand_in->inode = 0;
    return stand_in;
}

StandIn *files_put(const char *path, StandInKind kind, int source)
{
    if (kind != STAND_IN_FILE)
        return place(path, kind, files.empty_folder);
    int fd = descriptors_adopt((int)SYS(memfd_create, "file", 0));
    for (long offset = 0; source >= 0 && SYS(sendfile, fd, source, &offset, 1 << 30) > 0;)
        ;
    return place(path, kind, fd);
}

StandIn *files_link(const StandIn *file, const char *path)
{
    return place(path, STAND_IN_FILE, descriptors_adopt((int)SYS(dup, file->fd)));
}

int files_stand_in_for(int fd)
{
    char path[FILES_PATH_MAX];
    /* Files without a name may share their label. */
    if (!descriptors_path(fd, path, sizeof path) || strstr(path, " (deleted)"))
        snprintf(path, sizeof path, "descriptor %d", fd);
    const StandIn *stand_in = files_find(path);
    if (!stand_in || stand_in->kind != STAND_IN_FILE) {
        int source = (int)descriptors_reopen(fd, O_RDONLY);
        stand_in = files_put(stand_in ? "removed" : path, STAND_IN_FILE, source);
        SYS(close, source);
    }
    return stand_in ? stand_in->fd : -1;
}

char *files_make_input(const char *like, const void *data, size_t size)
{
    const char *suffix = like ? strrchr(basename(like), '.') : NULL;
    char path[64];
    snprintf(path, sizeof path, "/tmp/vivo-input-%zu%.*s", files.count, SUFFIX_MAX,
             suffix ? suffix : "");
    shadow_hold();
    const StandIn *file = files_put(path, STAND_IN_FILE, -1);
    if (file)
        SYS(write, file->fd, data, size);
    shadow_release();
    return strdup(path);
}

void files_replace(const char *path, const void *data, size_t size)
{
    struct stat status = {0};
    SYS(stat, path, &status);
    shadow_hold();
    StandIn *file = files_put(path, STAND_IN_FILE, -1);
    if (file) {
        SYS(write, file->fd, data, size);
        file->device = status.st_dev;
        file->inode = status.st_ino;
    }
    shadow_release();
}

void files_undo(void)
{
    for (; files.count > 0; files.count--)
        empty(&files.all[files.count - 1]);
}

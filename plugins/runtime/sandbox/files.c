#include "plugins/runtime/sandbox/files.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugins/runtime/sandbox/places.h"
#include "plugins/runtime/shadow.h"

#define RECORD_BYTES ((size_t)16 << 20)
#define FIRST_NEW_INODE ((ino_t)0x7f000000) /* some programs keep only 32 bits */
#define BLOCK_BYTES 4096
#define SECTOR_BYTES 512
#define SUFFIX_MAX 16

static KEPT_STRUCT
{
    uint8_t *records;
    size_t used;
    StandIn *first;
    FileName *first_name;
    FileName *last_name;
    unsigned n_made;
    uid_t user;
    gid_t group;
    struct timespec frozen_at;
}
files KEPT;

void files_prepare(void)
{
    files.records = sys_reserve(RECORD_BYTES);
    files.user = (uid_t)SYS(geteuid, 0);
    files.group = (gid_t)SYS(getegid, 0);
    files.frozen_at = sys_timespec(sys_clock(CLOCK_REALTIME));
    contents_prepare();
}

void *files_allocate(size_t size)
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (size > RECORD_BYTES - files.used)
        return NULL;
    uint8_t *record = files.records + files.used;
    files.used += size;
    return memset(record, 0, size);
}

StandIn *files_find(const struct stat *status)
{
    for (StandIn *file = files.first; file; file = file->next) {
        if (file->status.st_ino == status->st_ino && file->status.st_dev == status->st_dev)
            return file;
    }
    return NULL;
}

StandIn *files_stand_in_for(const struct stat *status, Contents contents)
{
    StandIn *file = files_allocate(sizeof *file);
    if (!file) {
        contents_free(&contents);
        return NULL;
    }
    file->next = files.first;
    file->status = *status;
    file->contents = contents;
    files.first = file;
    return file;
}

StandIn *files_make(mode_t mode, dev_t device)
{
    struct stat status = {
        .st_dev = device,
        .st_ino = FIRST_NEW_INODE + files.n_made++,
        .st_mode = mode,
        .st_uid = files.user,
        .st_gid = files.group,
        .st_blksize = BLOCK_BYTES,
        .st_atim = files.frozen_at,
    };
    StandIn *file = files_stand_in_for(&status, (Contents){0});
    if (file)
        file->was_written = true;
    return file;
}

struct stat files_status(StandIn *file)
{
    /* Asking the clock at each write would cost more than the write. */
    if (file->was_written) {
        file->status.st_mtim = sys_timespec(sys_clock(CLOCK_REALTIME_COARSE));
        file->status.st_ctim = file->status.st_mtim;
        file->was_written = false;
    }
    struct stat status = file->status;
    status.st_size = S_ISDIR(status.st_mode) ? BLOCK_BYTES : (off_t)file->contents.size;
    status.st_blocks = (blkcnt_t)(PAGE_UP(status.st_size) / SECTOR_BYTES);
    return status;
}

bool files_permit(const StandIn *file, int access)
{
    mode_t mode = file->status.st_mode;
    if (files.user == 0)
        return !(access & X_OK) || S_ISDIR(mode) || mode & (S_IXUSR | S_IXGRP | S_IXOTH);
    if (file->status.st_uid == files.user)
        mode >>= 6;
    else if (file->status.st_gid == files.group)
        mode >>= 3;
    return ((int)mode & access) == access;
}

FileName *files_first_name(void)
{
    return files.first_name;
}

const FileName *files_deciding_name(const char *path)
{
    const FileName *best = NULL;
    size_t length = files.first_name ? strlen(path) : 0;
    for (const FileName *name = files.first_name; name; name = name->next) {
        if (name->length > length || (name->length < length && path[name->length] != '/') ||
            memcmp(name->path, path, name->length) != 0)
            continue;
        if (!best || (name->file && (!best->file || name->length > best->length)))
            best = name;
    }
    return best;
}

static FileName *find_name(const char *path)
{
    size_t length = strlen(path);
    for (FileName *name = files.first_name; name; name = name->next) {
        if (name->length == length && memcmp(name->path, path, length) == 0)
            return name;
    }
    return NULL;
}

static FileName *add_name(const char *path)
{
    size_t length = strlen(path);
    FileName *name = files_allocate(sizeof *name + length + 1);
    if (!name)
        return NULL;
    name->length = length;
    sys_copy(name->path, path, length);
    if (files.last_name)
        files.last_name->next = name;
    else
        files.first_name = name;
    files.last_name = name;
    return name;
}

bool files_set_name(const char *path, StandIn *file)
{
    FileName *name = find_name(path);
    if (!name)
        name = add_name(path);
    if (!name)
        return false;
    name->file = file;
    if (file)
        file->path = name->path;
    return true;
}

const char *files_name_below(const FileName *name, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (name->length <= length || name->path[length] != '/' ||
        memcmp(name->path, folder, length) != 0)
        return NULL;
    return name->path + length + 1;
}

char *files_make_input(const char *like, const void *data, size_t size)
{
    const char *suffix = like ? strrchr(basename(like), '.') : NULL;
    char path[64];
    snprintf(path, sizeof path, "/tmp/vivo-input-%u%.*s", files.n_made, SUFFIX_MAX,
             suffix ? suffix : "");
    shadow_hold();
    StandIn *file = files_make(S_IFREG | S_IRUSR | S_IWUSR, 0);
    if (file && files_set_name(path, file)) {
        file->status.st_nlink = 1;
        file->was_written = false;
        file->status.st_mtim = file->status.st_ctim = files.frozen_at;
        file->contents = contents_of_bytes(data, size);
    }
    shadow_release();
    return strdup(path);
}

void files_replace(const char *path, const void *data, size_t size)
{
    shadow_hold();
    struct stat status;
    if (places_real_status(path, true, &status) == 0)
        files_stand_in_for(&status, contents_of_bytes(data, size));
    shadow_release();
}

void files_undo(void)
{
    if (!files.used)
        return;
    for (StandIn *file = files.first; file; file = file->next)
        contents_free(&file->contents);
    contents_empty_pool();
    files.used = 0;
    files.n_made = 0;
    files.first = NULL;
    files.first_name = NULL;
    files.last_name = NULL;
}

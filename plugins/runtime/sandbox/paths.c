#include "plugins/runtime/sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/files.h"

/* What a path leads to, for this execution. */
typedef struct {
    long error; /* of the name itself */
    char path[FILES_PATH_MAX];
    StandIn *stand_in;
    mode_t type; /* S_IFREG and so on, or 0 if nothing is there */
} Place;

/* Appends the parts of `name`, which may be anywhere in the host's memory. */
static long append_parts(char *path, const volatile char *name)
{
    size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);
    while (*name) {
        size_t size = 0;
        while (name[size] && name[size] != '/')
            size++;
        if (size == 2 && name[0] == '.' && name[1] == '.') {
            while (length > 0 && path[--length] != '/')
                ;
        } else if (size > 1 || (size == 1 && name[0] != '.')) {
            if (length + size + 2 > FILES_PATH_MAX)
                return -ENAMETOOLONG;
            path[length++] = '/';
            sys_copy(path + length, (const char *)name, size);
            length += size;
        }
        name += size + (name[size] == '/');
    }
    if (length == 0)
        path[length++] = '/';
    path[length] = '\0';
    return 0;
}

static void look_up(Place *place)
{
    place->stand_in = files_find(place->path);
    struct stat status = {0};
    if (!place->stand_in && SYS(stat, place->path, &status) == 0)
        place->stand_in = files_find_replaced(&status);
    else if (place->stand_in && place->stand_in->kind != STAND_IN_REMOVED)
        status.st_mode = place->stand_in->kind == STAND_IN_FILE ? S_IFREG : S_IFDIR;
    place->type = status.st_mode & S_IFMT;
}

static void resolve(Place *place, long folder, long name_arg)
{
    const char *name = (const char *)name_arg;
    place->stand_in = NULL;
    place->type = 0;
    place->path[0] = '\0';
    if (!sys_readable((uintptr_t)name))
        place->error = -EFAULT;
    else if (!name[0])
        place->error = -ENOENT;
    else if (name[0] != '/' &&
             !((int)folder == AT_FDCWD
                   ? SYS(getcwd, place->path, sizeof place->path) > 0
                   : descriptors_path((int)folder, place->path, sizeof place->path)))
        place->error = -EBADF;
    else
        place->error = append_parts(place->path, name);
    if (!place->error)
        look_up(place);
}

static long check_parent(const Place *place)
{
    Place parent = *place;
    append_parts(parent.path, "..");
    look_up(&parent);
    return parent.type == S_IFDIR ? 0 : parent.type ? -ENOTDIR : -ENOENT;
}

/* Makes sure that a file which exists, or may be made, has a stand-in. */
static long take_over(Place *place, bool keep_content)
{
    if (place->stand_in && place->stand_in->kind == STAND_IN_FILE)
        return 0;
    if (place->type == S_IFDIR)
        return -EISDIR;
    long refusal = place->type ? 0 : check_parent(place);
    if (refusal)
        return refusal;
    int source =
        place->type == S_IFREG && keep_content ? (int)SYS(open, place->path, O_RDONLY) : -1;
    place->stand_in = files_put(place->path, STAND_IN_FILE, source);
    SYS(close, source);
    return place->stand_in ? 0 : -ENOSPC;
}

static long open_place(Place *place, int flags)
{
    if (!place->type && !(flags & O_CREAT))
        return -ENOENT;
    if (place->type && flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (place->type == S_IFDIR && (flags & O_ACCMODE) == O_RDONLY && place->stand_in)
        return descriptors_opened(descriptors_reopen(place->stand_in->fd, flags));
    if (place->type && place->type != S_IFREG && place->type != S_IFDIR)
        return descriptors_open_null();
    long refusal = take_over(place, !(flags & O_TRUNC));
    return refusal ? refusal : descriptors_opened(descriptors_reopen(place->stand_in->fd, flags));
}

static long open_path(long folder, long name, int flags)
{
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return descriptors_opened(SYS(memfd_create, "file", 0));
    Place place;
    resolve(&place, folder, name);
    bool changes = (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC ||
                   (flags & O_CREAT && (!place.type || flags & O_EXCL));
    /* Reading from a named pipe would take data from whoever it was meant for. */
    if (!changes && !place.stand_in && place.type != S_IFIFO)
        return descriptors_opened(SYS(openat, folder, name, (flags & ~O_CREAT) | O_NOCTTY));
    return place.error ? place.error : open_place(&place, flags);
}

/* A call that only looks at the path in its argument `arg`, which follows a folder unless it is
 * the first. */
static long inspect(const Syscall *call, int arg)
{
    Place place = {0};
    if (files_any())
        resolve(&place, arg ? call->args[0] : AT_FDCWD, call->args[arg]);
    if (!place.stand_in)
        return call_pass(call);
    if (!place.type)
        return -ENOENT;
    if (call->number == SYS_readlink || call->number == SYS_readlinkat)
        return -EINVAL;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", place.stand_in->fd);
    Syscall redirected = *call;
    redirected.args[arg] = (long)link;
    if (call->number == SYS_lstat)
        redirected.number = SYS_stat;
    if (call->number == SYS_newfstatat || call->number == SYS_faccessat2)
        redirected.args[3] &= ~AT_SYMLINK_NOFOLLOW;
    if (call->number == SYS_statx)
        redirected.args[2] &= ~AT_SYMLINK_NOFOLLOW;
    return call_pass(&redirected);
}

static long resolve_existing(Place *place, long folder, long name)
{
    resolve(place, folder, name);
    return place->error ? place->error : place->type ? 0 : -ENOENT;
}

static long put(const Place *place, StandInKind kind)
{
    return files_put(place->path, kind, -1) ? 0 : -ENOSPC;
}

static long remove_path(long folder, long name, bool is_folder)
{
    Place place;
    long refusal = resolve_existing(&place, folder, name);
    if (!refusal && is_folder != (place.type == S_IFDIR))
        refusal = is_folder ? -ENOTDIR : -EISDIR;
    return refusal ? refusal : put(&place, STAND_IN_REMOVED);
}

static long make_folder(long folder, long name)
{
    Place place;
    resolve(&place, folder, name);
    long refusal = place.error ? place.error : place.type ? -EEXIST : check_parent(&place);
    return refusal ? refusal : put(&place, STAND_IN_FOLDER);
}

static long link_path(const long *from_args, const long *to_args, bool moving)
{
    Place from;
    Place to;
    long refusal = resolve_existing(&from, from_args[0], from_args[1]);
    resolve(&to, to_args[0], to_args[1]);
    if (refusal || to.error)
        return refusal ? refusal : to.error;
    if (to.type && !moving)
        return -EEXIST;
    if (strcmp(from.path, to.path) == 0)
        return 0;
    refusal = check_parent(&to);
    if (!refusal && from.type == S_IFDIR)
        refusal = put(&to, STAND_IN_FOLDER);
    else if (!refusal && !(refusal = take_over(&from, true)))
        refusal = files_link(from.stand_in, to.path) ? 0 : -ENOSPC;
    return refusal || !moving ? refusal : put(&from, STAND_IN_REMOVED);
}

static long truncate_path(long name, long size)
{
    Place place;
    long refusal = resolve_existing(&place, AT_FDCWD, name);
    if (!refusal)
        refusal = take_over(&place, true);
    return refusal ? refusal : SYS(ftruncate, place.stand_in->fd, size);
}

/* Modes, owners and times are left as they are, and the call is told that all went well. */
static long pretend(long folder, long name)
{
    Place place;
    return name ? resolve_existing(&place, folder, name) : 0;
}

static bool handle_naming(const Syscall *call, long *result)
{
    const long *args = call->args;
    switch (call->number) {
    case SYS_unlink:
    case SYS_rmdir:
        *result = remove_path(AT_FDCWD, args[0], call->number == SYS_rmdir);
        return true;
    case SYS_unlinkat:
        *result = remove_path(args[0], args[1], args[2] & AT_REMOVEDIR);
        return true;
    case SYS_mkdir:
        *result = make_folder(AT_FDCWD, args[0]);
        return true;
    case SYS_mkdirat:
        *result = make_folder(args[0], args[1]);
        return true;
    case SYS_rename:
    case SYS_link:
        *result = link_path((const long[]){AT_FDCWD, args[0]}, (const long[]){AT_FDCWD, args[1]},
                            call->number == SYS_rename);
        return true;
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_linkat:
        *result = link_path(args, args + 2, call->number != SYS_linkat);
        return true;
    case SYS_symlink:
    case SYS_symlinkat:
    case SYS_mknod:
    case SYS_mknodat:
        *result = -EPERM;
        return true;
    default:
        return false;
    }
}

bool paths_handle(const Syscall *call, long *result)
{
    const long *args = call->args;
    switch (call->number) {
    case SYS_open:
        *result = open_path(AT_FDCWD, args[0], (int)args[1]);
        return true;
    case SYS_openat:
        *result = open_path(args[0], args[1], (int)args[2]);
        return true;
    case SYS_creat:
        *result = open_path(AT_FDCWD, args[0], O_WRONLY | O_CREAT | O_TRUNC);
        return true;
    case SYS_stat:
    case SYS_lstat:
    case SYS_statfs:
    case SYS_access:
    case SYS_readlink:
        *result = inspect(call, 0);
        return true;
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:
        *result = inspect(call, 1);
        return true;
    case SYS_truncate:
        *result = truncate_path(args[0], args[1]);
        return true;
    case SYS_chmod:
    case SYS_chown:
    case SYS_lchown:
    case SYS_utime:
    case SYS_utimes:
        *result = pretend(AT_FDCWD, args[0]);
        return true;
    case SYS_fchmodat:
    case SYS_fchownat:
    case SYS_utimensat:
        *result = pretend(args[0], args[1]);
        return true;
    default:
        return handle_naming(call, result);
    }
}

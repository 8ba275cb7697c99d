#include "plugins/runtime/sandbox/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/listing.h"
#include "plugins/runtime/sandbox/places.h"
#include "plugins/runtime/sandbox/process.h"

#define MEMORY_DEVICES 1 /* the major number of /dev/null, /dev/zero and /dev/urandom */
#define FULL_DEVICE makedev(MEMORY_DEVICES, 7)

static long set_name(const Syscall *call, const char *path, StandIn *file)
{
    return files_set_name(path, file) ? 0 : call_refuse(call, ENOSPC);
}

static long make(const Syscall *call, Place *place, mode_t type, mode_t permissions)
{
    dev_t device;
    long error = places_check_parent(place, &device);
    if (error)
        return error;
    place->file = files_make(type | (permissions & ALLPERMS & ~process_file_mask()), device);
    if (!place->file)
        return call_refuse(call, ENOSPC);
    place->file->status.st_nlink = type == S_IFDIR ? 2 : 1;
    return set_name(call, place->path, place->file);
}

static bool opens_for_change(int flags)
{
    return !(flags & O_PATH) && ((flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC);
}

static long open_real(const Place *place, int flags, bool is_sink)
{
    long fd = SYS(openat, place->folder, place->name, (flags & ~O_CREAT) | O_NOCTTY);
    bool never_waits = is_sink || place->type == S_IFREG || place->type == S_IFDIR;
    return descriptors_opened(fd, (Descriptor){.is_sink = is_sink, .never_waits = never_waits});
}

static long open_device(const Syscall *call, const Place *place, int flags)
{
    dev_t device = place->real.st_rdev;
    if (place->type == S_IFCHR && major(device) == MEMORY_DEVICES && device != FULL_DEVICE) {
        /* Landlock would refuse to open it for writing. */
        if ((flags & O_ACCMODE) == O_WRONLY)
            return descriptors_open_sink(flags);
        return open_real(place, flags & ~(O_ACCMODE | O_TRUNC), true);
    }
    /* Reading from a named pipe would take data from whoever it was meant for. */
    if (!opens_for_change(flags) && place->type != S_IFIFO)
        return open_real(place, flags, false);
    call_note_inexact(call);
    return descriptors_open_sink(flags);
}

static long check_access(const Place *place, int flags)
{
    int access = (flags & O_ACCMODE) == O_WRONLY ? 0 : R_OK;
    if (opens_for_change(flags))
        access |= W_OK;
    if (place->file)
        return flags & O_PATH || files_permit(place->file, access) ? 0 : -EACCES;
    return places_really_writable(place->path) ? 0 : -EACCES;
}

static long open_existing(const Syscall *call, Place *place, int flags)
{
    if (flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (place->type == S_IFDIR && (opens_for_change(flags) || flags & O_CREAT))
        return -EISDIR;
    if (place->type != S_IFDIR && flags & O_DIRECTORY)
        return -ENOTDIR;
    if (place->type == S_IFLNK && !(flags & O_PATH))
        return -ELOOP;
    if (place->type != S_IFREG && place->type != S_IFDIR && !(flags & O_PATH))
        return open_device(call, place, flags);
    if (!place->file && !opens_for_change(flags))
        return open_real(place, flags, false);

    long error = check_access(place, flags);
    if (!error)
        error = places_take_over(place, !(flags & O_TRUNC));
    if (!error && flags & O_TRUNC) {
        error = contents_resize(&place->file->contents, 0);
        place->file->was_written = true;
    }
    return error ? error : descriptors_open(place->file, flags);
}

static long open_unnamed(const Place *folder, int flags, mode_t permissions)
{
    if (folder->type != S_IFDIR)
        return folder->error ? folder->error : -ENOTDIR;
    dev_t device = folder->file ? folder->file->status.st_dev : folder->real.st_dev;
    mode_t mode = S_IFREG | (permissions & ALLPERMS & ~process_file_mask());
    return descriptors_open(files_make(mode, device), flags);
}

long paths_open(Syscall *call)
{
    int flags = (int)call->args[2];
    mode_t permissions = (mode_t)call->args[3];
    bool follows = !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
    Place place;
    places_find(&place, call->args[0], call->args[1], follows ? 0 : AT_SYMLINK_NOFOLLOW);
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return open_unnamed(&place, flags, permissions);
    if (place.type)
        return open_existing(call, &place, flags);
    if (!place.is_free || !(flags & O_CREAT))
        return place.error;
    long error = make(call, &place, S_IFREG, permissions);
    return error ? error : descriptors_open(place.file, flags);
}

long paths_truncate(Syscall *call)
{
    Place place;
    places_find(&place, AT_FDCWD, call->args[0], 0);
    if (place.error)
        return place.error;
    if (place.type != S_IFREG)
        return place.type == S_IFDIR ? -EISDIR : -EINVAL;
    long error = check_access(&place, O_WRONLY);
    if (!error)
        error = places_take_over(&place, true);
    if (error)
        return error;
    place.file->was_written = true;
    return contents_resize(&place.file->contents, call->args[1]);
}

/* Whether what is at the place may give way, as a folder or as something else. */
static long check_removal(const Place *place, bool as_folder)
{
    if (as_folder != (place->type == S_IFDIR))
        return as_folder ? -ENOTDIR : -EISDIR;
    return as_folder && !listing_is_empty(place) ? -ENOTEMPTY : 0;
}

static void drop_link(const Place *place)
{
    if (place->file && place->file->status.st_nlink > 0)
        place->file->status.st_nlink--;
}

long paths_remove(Syscall *call)
{
    Place place;
    places_find(&place, call->args[0], call->args[1], AT_SYMLINK_NOFOLLOW);
    dev_t device;
    long error = place.error;
    if (!error)
        error = places_check_parent(&place, &device);
    if (!error)
        error = check_removal(&place, call->args[2] & AT_REMOVEDIR);
    if (error)
        return error;
    drop_link(&place);
    return set_name(call, place.path, NULL);
}

static long check_free(const Place *place)
{
    if (place->type)
        return -EEXIST;
    return place->is_free ? 0 : place->error;
}

long paths_make_folder(Syscall *call)
{
    Place place;
    places_find(&place, call->args[0], call->args[1], AT_SYMLINK_NOFOLLOW);
    long error = check_free(&place);
    return error ? error : make(call, &place, S_IFDIR, (mode_t)call->args[2]);
}

static long check_way_to(const Place *place)
{
    dev_t device;
    return place->type || place->is_free ? places_check_parent(place, &device) : place->error;
}

/* Only a stand-in can get another name, and of what is real only a regular file can have one. */
static long prepare_naming(const Syscall *call, Place *from)
{
    if (!from->file && from->type != S_IFREG)
        return call_refuse(call, EXDEV);
    return places_take_over(from, true);
}

long paths_link(Syscall *call)
{
    int flags = (int)call->args[4] & AT_EMPTY_PATH;
    if (!(call->args[4] & AT_SYMLINK_FOLLOW))
        flags |= AT_SYMLINK_NOFOLLOW;
    Place from;
    Place to;
    places_find(&from, call->args[0], call->args[1], flags);
    places_find(&to, call->args[2], call->args[3], AT_SYMLINK_NOFOLLOW);
    long error = from.error ? from.error : check_free(&to);
    if (!error)
        error = check_way_to(&to);
    if (!error && from.type == S_IFDIR)
        error = -EPERM;
    if (!error)
        error = prepare_naming(call, &from);
    if (error)
        return error;
    from.file->status.st_nlink++;
    return set_name(call, to.path, from.file);
}

static long move_entries(const Syscall *call, const char *from, const char *to)
{
    for (FileName *name = files_first_name(); name; name = name->next) {
        const char *rest = files_name_below(name, from);
        if (!rest || !name->file)
            continue;
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", to, rest) >= (int)sizeof path ||
            !files_set_name(path, name->file))
            return call_refuse(call, ENOSPC);
        name->file = NULL;
    }
    return 0;
}

static bool lies_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

static long check_renaming(const Place *from, const Place *to, unsigned flags)
{
    if (lies_within(to->path, from->path))
        return -EINVAL;
    if (lies_within(from->path, to->path))
        return -ENOTEMPTY;
    if (!to->type || flags & RENAME_NOREPLACE)
        return check_free(to);
    return check_removal(to, from->type == S_IFDIR);
}

long paths_rename(Syscall *call)
{
    unsigned flags = (unsigned)call->args[4];
    if (flags & ~RENAME_NOREPLACE)
        return call_refuse(call, EINVAL);
    Place from;
    Place to;
    places_find(&from, call->args[0], call->args[1], AT_SYMLINK_NOFOLLOW);
    places_find(&to, call->args[2], call->args[3], AT_SYMLINK_NOFOLLOW);
    long error = check_way_to(&from);
    if (!error)
        error = check_way_to(&to);
    if (error || from.error)
        return error ? error : from.error;
    if (!flags && (strcmp(from.path, to.path) == 0 || (from.file && from.file == to.file)))
        return 0;
    error = check_renaming(&from, &to, flags);
    if (!error)
        error = prepare_naming(call, &from);
    if (!error)
        error = set_name(call, from.path, NULL);
    if (!error)
        error = set_name(call, to.path, from.file);
    if (error)
        return error;
    drop_link(&to);
    return from.type == S_IFDIR ? move_entries(call, from.path, to.path) : 0;
}

long paths_change_folder(Syscall *call)
{
    Place place;
    if (call->number == SYS_fchdir)
        places_find(&place, call->args[0], (long)".", 0);
    else
        places_find(&place, AT_FDCWD, call->args[0], 0);
    if (place.type != S_IFDIR)
        return place.error ? place.error : -ENOTDIR;
    if (!place.file) {
        /* As getcwd has it, without links. */
        long fd = SYS(openat, place.folder, place.name, O_PATH);
        if (fd < 0)
            return fd;
        descriptors_path((int)fd, place.path, sizeof place.path);
        SYS(close, fd);
    }
    places_change_working_folder(place.path);
    return 0;
}

long paths_get_folder(Syscall *call)
{
    const char *folder = places_working_folder();
    size_t size = strlen(folder) + 1;
    if (size > (size_t)call->args[1])
        return -ERANGE;
    long error = call_write(call->args[0], folder, size);
    return error ? error : (long)size;
}

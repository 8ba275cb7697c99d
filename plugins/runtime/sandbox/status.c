#include "plugins/runtime/sandbox/status.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/sandbox/places.h"

#define PLACE_FLAGS (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)

/* Finds what the first two arguments name, and makes them name it to the kernel. */
static void find(Place *place, Syscall *call, long flags)
{
    places_find(place, call->args[0], call->args[1], (int)flags & PLACE_FLAGS);
    call->args[0] = place->folder;
    call->args[1] = place->name;
}

static long give_status(const Place *place, long address)
{
    if (place->error)
        return place->error;
    struct stat status = place->file ? files_status(place->file) : place->real;
    return call_write(address, &status, sizeof status);
}

long status_stat(Syscall *call)
{
    Place place;
    find(&place, call, call->args[3]);
    return give_status(&place, call->args[2]);
}

long status_fstat(Syscall *call)
{
    if ((int)call->args[0] < 0)
        return -EBADF;
    Place place;
    places_find(&place, call->args[0], 0, AT_EMPTY_PATH);
    return give_status(&place, call->args[1]);
}

static struct statx_timestamp timestamp_of(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = (uint32_t)time.tv_nsec};
}

long status_statx(Syscall *call)
{
    Place place;
    find(&place, call, call->args[2]);
    if (!place.is_hidden)
        return call_pass(call);
    if (!place.file)
        return place.error;
    struct stat status = files_status(place.file);
    struct statx extended = {
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = (uint32_t)status.st_blksize,
        .stx_nlink = (uint32_t)status.st_nlink,
        .stx_uid = status.st_uid,
        .stx_gid = status.st_gid,
        .stx_mode = (uint16_t)status.st_mode,
        .stx_ino = status.st_ino,
        .stx_size = (uint64_t)status.st_size,
        .stx_blocks = (uint64_t)status.st_blocks,
        .stx_atime = timestamp_of(status.st_atim),
        .stx_ctime = timestamp_of(status.st_ctim),
        .stx_mtime = timestamp_of(status.st_mtim),
        .stx_dev_major = major(status.st_dev),
        .stx_dev_minor = minor(status.st_dev),
    };
    return call_write(call->args[4], &extended, sizeof extended);
}

long status_access(Syscall *call)
{
    Place place;
    find(&place, call, call->args[3]);
    if (place.file)
        return files_permit(place.file, (int)call->args[2]) ? 0 : -EACCES;
    if (place.is_hidden)
        return place.error;
    if (!call->args[3])
        call->number = SYS_faccessat; /* kernels before 5.8 have no other */
    return call_pass(call);
}

long status_read_link(Syscall *call)
{
    Place place;
    find(&place, call, AT_SYMLINK_NOFOLLOW);
    if (place.is_hidden)
        return place.file ? -EINVAL : place.error;
    rewind_open((uintptr_t)call->args[2], (unsigned)call->args[3]);
    return call_pass(call);
}

/* For a call whose first argument is a descriptor, or else a path. */
static void find_first_argument(Place *place, Syscall *call, bool by_descriptor, int flags)
{
    if (by_descriptor) {
        places_find(place, call->args[0], 0, AT_EMPTY_PATH);
    } else {
        places_find(place, AT_FDCWD, call->args[0], flags);
        call->args[0] = place->name;
    }
}

long status_file_system(Syscall *call)
{
    Place place;
    find_first_argument(&place, call, call->number == SYS_fstatfs, 0);
    if (place.error)
        return place.error;
    if (place.file) {
        call->number = SYS_statfs;
        call->args[0] = (long)".";
    }
    return call_pass(call);
}

/* A stand-in has no extended attributes. */
long status_get_attributes(Syscall *call)
{
    long number = call->number;
    bool lists = number == SYS_listxattr || number == SYS_llistxattr || number == SYS_flistxattr;
    bool by_descriptor = number == SYS_fgetxattr || number == SYS_flistxattr;
    bool of_link = number == SYS_lgetxattr || number == SYS_llistxattr;
    Place place;
    find_first_argument(&place, call, by_descriptor, of_link ? AT_SYMLINK_NOFOLLOW : 0);
    if (place.error)
        return place.error;
    if (place.file)
        return lists ? 0 : -ENODATA;
    int buffer_arg = lists ? 1 : 2;
    rewind_open((uintptr_t)call->args[buffer_arg], (size_t)call->args[buffer_arg + 1]);
    return call_pass(call);
}

/* The stand-in whose status the call is to change. Without one `*result` is the call's: for what
 * is not a regular file that is success, with no change. */
static StandIn *find_for_change(Syscall *call, long flags, long *result)
{
    Place place;
    find(&place, call, flags);
    *result = place.error;
    if (place.type == S_IFREG)
        *result = places_take_over(&place, true);
    else if (place.type && !place.file)
        call_note_inexact(call);
    return place.file;
}

long status_change_mode(Syscall *call)
{
    long result;
    StandIn *file = find_for_change(call, call->args[3], &result);
    if (file)
        file->status.st_mode = (file->status.st_mode & S_IFMT) | (call->args[2] & ALLPERMS);
    return result;
}

long status_change_owner(Syscall *call)
{
    long result;
    StandIn *file = find_for_change(call, call->args[4], &result);
    if (!file)
        return result;
    uid_t user = (uid_t)call->args[2];
    gid_t group = (gid_t)call->args[3];
    if (user != (uid_t)-1 && user != file->status.st_uid && SYS(geteuid, 0) != 0)
        return -EPERM;
    if (user != (uid_t)-1)
        file->status.st_uid = user;
    if (group != (gid_t)-1)
        file->status.st_gid = group;
    return 0;
}

static void change_time(struct timespec *time, struct timespec wanted)
{
    if (wanted.tv_nsec == UTIME_NOW)
        *time = sys_timespec(sys_clock(CLOCK_REALTIME_COARSE));
    else if (wanted.tv_nsec != UTIME_OMIT)
        *time = wanted;
}

long status_change_times(Syscall *call)
{
    struct timespec times[2] = {{0, UTIME_NOW}, {0, UTIME_NOW}};
    if (call->args[2] && call_read(times, call->args[2], sizeof times) < 0)
        return -EFAULT;
    long result;
    StandIn *file = find_for_change(call, call->args[1] ? call->args[3] : AT_EMPTY_PATH, &result);
    if (file) {
        file->status = files_status(file);
        change_time(&file->status.st_atim, times[0]);
        change_time(&file->status.st_mtim, times[1]);
    }
    return result;
}

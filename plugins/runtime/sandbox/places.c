#include "plugins/runtime/sandbox/places.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/runtime/request.h"
#include "plugins/runtime/sandbox/descriptors.h"

#define KNOWN_PATHS 256
#define KNOWN_PATH_MAX 352
#define NAME_PIECE 128

/* What the kernel has said of a path. */
typedef struct {
    char path[KNOWN_PATH_MAX];
    long result; /* of lstat */
    struct stat status;
    bool writable;
} KnownPath;

static KEPT_STRUCT
{
    KnownPath *known; /* NULL in a fresh host, where other threads and processes are at work */
    bool moved;
    char hosts_folder[PATH_MAX];
    char own_folder[PATH_MAX];
}
places KEPT;

void places_prepare(void)
{
    if (runtime_request->mode == REQUEST_FREEZE)
        places.known = sys_reserve(KNOWN_PATHS * sizeof *places.known);
    SYS(getcwd, places.hosts_folder, sizeof places.hosts_folder);
}

const char *places_working_folder(void)
{
    return places.moved ? places.own_folder : places.hosts_folder;
}

void places_change_working_folder(const char *path)
{
    sys_copy(places.own_folder, path, strlen(path) + 1);
    places.moved = true;
}

void places_undo(void)
{
    places.moved = false;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix) {
        text++;
        prefix++;
    }
    return *prefix ? NULL : text;
}

static const KnownPath *find_known(const char *path)
{
    size_t size = strlen(path) + 1;
    if (!places.known || size > KNOWN_PATH_MAX || after_prefix(path, "/proc/") ||
        after_prefix(path, "/dev/fd/"))
        return NULL;
    KnownPath *known = &places.known[sys_hash(0, path, size) % KNOWN_PATHS];
    if (memcmp(known->path, path, size) != 0) {
        sys_copy(known->path, path, size);
        known->result = SYS(lstat, path, &known->status);
        known->writable = known->result == 0 && SYS(access, path, W_OK) == 0;
    }
    return known;
}

long places_real_status(const char *path, bool follow, struct stat *status)
{
    const KnownPath *known = find_known(path);
    if (!known || (follow && known->result == 0 && S_ISLNK(known->status.st_mode)))
        return SYS(newfstatat, AT_FDCWD, path, status, follow ? 0 : AT_SYMLINK_NOFOLLOW);
    *status = known->status;
    return known->result;
}

bool places_really_writable(const char *path)
{
    const KnownPath *known = find_known(path);
    return known ? known->writable : SYS(access, path, W_OK) == 0;
}

long places_folder_path(int fd, char path[PATH_MAX])
{
    const OpenFile *open = descriptors_open_file(fd);
    if (open && !S_ISDIR(open->file->status.st_mode))
        return -ENOTDIR;
    if (open) {
        sys_copy(path, open->file->path, strlen(open->file->path) + 1);
        return 0;
    }
    if (!descriptors_path(fd, path, PATH_MAX))
        return -EBADF;
    return path[0] == '/' ? 0 : -ENOTDIR;
}

/* The name may end just before memory that cannot be read. */
static long read_name(char name[PATH_MAX], long address)
{
    for (size_t at = 0; at < PATH_MAX; at += NAME_PIECE) {
        size_t size = NAME_PIECE;
        size_t in_page = PAGE_BYTES - ((uintptr_t)address + at) % PAGE_BYTES;
        size_t copied = sys_copy_checked(name + at, (const char *)address + at,
                                         in_page < size ? in_page : size);
        if (copied == in_page && in_page < size && !memchr(name + at, '\0', copied))
            copied = sys_copy_checked(name + at, (const char *)address + at, size);
        if (memchr(name + at, '\0', copied))
            return 0;
        if (copied < size)
            return -EFAULT;
    }
    return -ENAMETOOLONG;
}

static size_t without_last_part(const char *path, size_t length)
{
    while (length > 0 && path[--length] != '/')
        ;
    return length;
}

static size_t terminate(char *path, size_t length)
{
    if (length == 0)
        path[length++] = '/';
    path[length] = '\0';
    return length;
}

/* Appends the parts of `name` to the `length` bytes of `path`, and takes `..` by the letter.
 * `guessed` is set if that has removed a part of the name, which may have been a link. */
static long append_parts(char *path, size_t length, const char *name, bool *guessed)
{
    size_t resolved = length;
    while (*name) {
        size_t size = 0;
        while (name[size] && name[size] != '/')
            size++;
        if (size == 2 && name[0] == '.' && name[1] == '.') {
            *guessed |= length > resolved;
            length = without_last_part(path, length);
            resolved = length < resolved ? length : resolved;
        } else if (size > 1 || (size == 1 && name[0] != '.')) {
            if (size > NAME_MAX || length + size + 2 > PATH_MAX)
                return -ENAMETOOLONG;
            path[length++] = '/';
            for (size_t i = 0; i < size; i++)
                path[length++] = name[i];
        }
        name += name[size] == '/' ? size + 1 : size;
    }
    terminate(path, length);
    return 0;
}

/* Writes the folder from which a name counts, and returns its length; that of the root is 0. */
static long find_start(Place *place, const char *name)
{
    if (name[0] == '/')
        return 0;
    if ((int)place->folder == AT_FDCWD) {
        const char *folder = places_working_folder();
        sys_copy(place->path, folder, strlen(folder) + 1);
    } else {
        long error = places_folder_path((int)place->folder, place->path);
        if (error)
            return error;
    }
    return place->path[0] && place->path[1] ? (long)strlen(place->path) : 0;
}

static bool kernel_knows_start(const Place *place, const char *name)
{
    if (name[0] == '/')
        return true;
    if ((int)place->folder == AT_FDCWD)
        return !places.moved;
    return !descriptors_open_file((int)place->folder);
}

/* The descriptor that a path such as /dev/stdin stands for, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int fd = 0; after_prefix(path, "/dev/std") && fd < (int)COUNT_OF(standard); fd++) {
        if (strcmp(path, standard[fd]) == 0)
            return fd;
    }
    const char *number = after_prefix(path, "/dev/fd/");
    if (!number)
        number = after_prefix(path, "/proc/self/fd/");
    if (!number)
        return -1;
    char *end;
    long fd = strtol(number, &end, 10);
    return *end || end == number ? -1 : (int)fd;
}

static void found_stand_in(Place *place, StandIn *file)
{
    place->file = file;
    place->is_hidden = true;
    place->type = file ? file->status.st_mode & S_IFMT : 0;
    place->error = file ? 0 : -ENOENT;
}

static void found_real(Place *place, long result)
{
    place->error = result;
    if (result != 0)
        return;
    place->type = place->real.st_mode & S_IFMT;
    StandIn *file = files_find(&place->real);
    if (file)
        found_stand_in(place, file);
}

static void found_at_or_below(Place *place, const FileName *name)
{
    bool is_below = place->path[name->length] != '\0';
    found_stand_in(place, is_below ? NULL : name->file);
    if (is_below && name->file && !S_ISDIR(name->file->status.st_mode))
        place->error = -ENOTDIR;
}

static void look_up(Place *place, bool follow)
{
    const OpenFile *open = descriptors_open_file(descriptor_named(place->path));
    const FileName *name = files_deciding_name(place->path);
    if (open && follow)
        found_stand_in(place, open->file);
    else if (name)
        found_at_or_below(place, name);
    else
        found_real(place, places_real_status(place->path, follow, &place->real));
}

static void find_by_descriptor(Place *place)
{
    const OpenFile *open = descriptors_open_file((int)place->folder);
    if (open)
        found_stand_in(place, open->file);
    else
        found_real(place, SYS(fstat, place->folder, &place->real));
}

static void find_by_name(Place *place, const char *name, bool follow)
{
    bool guessed = false;
    long start = find_start(place, name);
    place->error = start < 0 ? start : append_parts(place->path, (size_t)start, name, &guessed);
    if (place->error) {
        place->is_hidden = true;
        return;
    }
    int flags = follow ? 0 : AT_SYMLINK_NOFOLLOW;
    bool known_start = kernel_knows_start(place, name);
    if (known_start && guessed && !files_deciding_name(place->path) &&
        SYS(newfstatat, place->folder, name, &place->real, flags) == 0) {
        found_real(place, 0);
        return;
    }
    if (!known_start || (guessed && files_first_name())) {
        place->folder = AT_FDCWD;
        place->name = (long)place->path;
    }
    bool wants_folder = name[strlen(name) - 1] == '/';
    look_up(place, follow || wants_folder);
    place->is_free = place->error == -ENOENT;
    if (wants_folder && place->type && place->type != S_IFDIR) {
        found_stand_in(place, NULL);
        place->error = -ENOTDIR;
    }
}

void places_find(Place *place, long folder, long name, int flags)
{
    place->is_free = false;
    place->is_hidden = false;
    place->file = NULL;
    place->type = 0;
    place->folder = folder;
    place->name = name;
    place->path[0] = '\0';

    char text[PATH_MAX];
    text[0] = '\0';
    place->error = name || !(flags & AT_EMPTY_PATH) ? read_name(text, name) : 0;
    if (place->error)
        place->is_hidden = true;
    else if (text[0])
        find_by_name(place, text, !(flags & AT_SYMLINK_NOFOLLOW));
    else if (!(flags & AT_EMPTY_PATH))
        place->error = -ENOENT;
    else if ((int)folder == AT_FDCWD)
        find_by_name(place, ".", true);
    else
        find_by_descriptor(place);
}

long places_check_parent(const Place *place, dev_t *device)
{
    Place parent;
    size_t length = without_last_part(place->path, strlen(place->path));
    sys_copy(parent.path, place->path, length);
    terminate(parent.path, length);
    parent.file = NULL;
    look_up(&parent, true);
    if (parent.error)
        return parent.error;
    if (parent.type != S_IFDIR)
        return -ENOTDIR;
    *device = parent.file ? parent.file->status.st_dev : parent.real.st_dev;
    if (parent.file)
        return files_permit(parent.file, W_OK) ? 0 : -EACCES;
    return places_really_writable(parent.path) ? 0 : -EACCES;
}

long places_take_over(Place *place, bool keep_contents)
{
    if (place->file)
        return 0;
    Contents contents = {0};
    if (keep_contents && place->real.st_size > 0) {
        long fd = place->path[0] ? SYS(openat, place->folder, place->name, O_RDONLY)
                                 : descriptors_reopen((int)place->folder, O_RDONLY);
        if (fd < 0)
            return fd;
        contents = contents_of_file(descriptors_adopt((int)fd), (size_t)place->real.st_size);
    }
    place->file = files_stand_in_for(&place->real, contents);
    if (!place->file)
        return -ENOSPC;
    descriptors_turn_to(place->file);
    return 0;
}

#include "plugins/runtime/sandbox/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "plugins/runtime/rewind.h"
#include "plugins/runtime/sandbox/descriptors.h"

#define ENTRY_ALIGNMENT 8

/* The buffer of a getdents64. */
typedef struct {
    char *start;
    size_t capacity;
    size_t used;
} Listing;

/* The name within the folder, or NULL if it lies elsewhere. */
static const char *entry_name(const FileName *name, const char *folder)
{
    const char *rest = files_name_below(name, folder);
    return rest && !strchr(rest, '/') ? rest : NULL;
}

static bool is_overridden(const char *folder, const char *entry)
{
    for (const FileName *name = files_first_name(); name; name = name->next) {
        const char *own = entry_name(name, folder);
        if (own && strcmp(own, entry) == 0)
            return true;
    }
    return false;
}

/* Reads until some entries are left, or the folder ends. Returns their size. */
static long read_real_entries(int fd, const char *folder, char *start, size_t capacity)
{
    for (;;) {
        long size = SYS(getdents64, fd, start, capacity);
        if (size <= 0)
            return size;
        long kept = 0;
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(start + at);
            long length = entry->d_reclen;
            if (!is_overridden(folder, entry->d_name)) {
                sys_copy(start + kept, entry, (size_t)length);
                kept += length;
            }
            at += length;
        }
        if (kept > 0)
            return kept;
    }
}

static bool append(Listing *listing, const char *name, const StandIn *file)
{
    size_t name_size = strlen(name) + 1;
    size_t length = offsetof(struct dirent64, d_name) + name_size;
    length = (length + ENTRY_ALIGNMENT - 1) / ENTRY_ALIGNMENT * ENTRY_ALIGNMENT;
    if (length > listing->capacity - listing->used)
        return false;
    struct dirent64 entry = {
        .d_ino = file->status.st_ino,
        .d_reclen = (unsigned short)length,
        .d_type = IFTODT(file->status.st_mode),
    };
    sys_copy(entry.d_name, name, name_size);
    if (call_write((long)(listing->start + listing->used), &entry, length) < 0)
        return false;
    listing->used += length;
    return true;
}

/* Names keep their order, removed ones too, so a count of them says where a listing stands. */
static long read_own_entries(Descriptor *descriptor, const char *folder, Listing *listing)
{
    static const char *const dots[] = {".", ".."};
    if (!descriptor->open && descriptor->listed == 0)
        descriptor->listed = COUNT_OF(dots);
    for (; descriptor->open && descriptor->listed < COUNT_OF(dots); descriptor->listed++) {
        if (!append(listing, dots[descriptor->listed], descriptor->open->file))
            return listing->used ? (long)listing->used : -EINVAL;
    }
    uint32_t position = COUNT_OF(dots);
    for (const FileName *name = files_first_name(); name; name = name->next) {
        if (position++ < descriptor->listed)
            continue;
        const char *entry = entry_name(name, folder);
        if (entry && name->file && !append(listing, entry, name->file))
            return listing->used ? (long)listing->used : -EINVAL;
        descriptor->listed = position;
    }
    return (long)listing->used;
}

long listing_read(Syscall *call)
{
    int fd = (int)call->args[0];
    Descriptor *descriptor = descriptors_use(fd);
    if (!descriptor)
        return -EBADF;
    Listing listing = {(char *)call->args[1], (unsigned)call->args[2], 0};
    rewind_open((uintptr_t)listing.start, listing.capacity);
    if (!descriptor->open && !files_first_name())
        return call_pass(call);
    char folder[PATH_MAX];
    long result = places_folder_path(fd, folder);
    if (result == 0 && !descriptor->open)
        result = read_real_entries(fd, folder, listing.start, listing.capacity);
    return result != 0 ? result : read_own_entries(descriptor, folder, &listing);
}

static bool has_real_entries(const char *folder)
{
    int fd = (int)SYS(open, folder, O_RDONLY | O_DIRECTORY);
    _Alignas(ENTRY_ALIGNMENT) char entries[1024];
    bool found = false;
    long size;
    while (!found && (size = read_real_entries(fd, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size; at += ((const struct dirent64 *)(entries + at))->d_reclen) {
            const char *name = ((const struct dirent64 *)(entries + at))->d_name;
            found |= strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
        }
    }
    SYS(close, fd);
    return found;
}

bool listing_is_empty(const Place *folder)
{
    for (const FileName *name = files_first_name(); name; name = name->next) {
        if (name->file && files_name_below(name, folder->path))
            return false;
    }
    return folder->file || !has_real_entries(folder->path);
}

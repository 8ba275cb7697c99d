#include "plugins/keeper/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *from;
    const char *to;
} CopyRoots;

static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static const char *next_name(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    }
    return NULL;
}

bool tree_remove(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    fchmodat(parent, name, S_IRWXU, 0);
    DIR *folder = fdopendir(open_folder(parent, name));
    if (folder) {
        for (const char *child; (child = next_name(folder));)
            tree_remove(dirfd(folder), child);
        closedir(folder);
    }
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

/* A `mode` of 0 takes the source's. */
static bool copy_file(int from_parent, const char *from, int parent, const char *name, mode_t mode)
{
    struct stat status;
    int in = openat(from_parent, from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return false;
    int out = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t count = -1;
    while (out >= 0 && (count = sendfile(out, in, NULL, 1 << 30)) > 0)
        continue;
    bool copied = count == 0 && fstat(in, &status) == 0 &&
                  fchmod(out, (mode ? mode : status.st_mode) & ACCESSPERMS) == 0;
    close(in);
    if (out >= 0)
        close(out);
    return copied;
}

static bool copy_link(const CopyRoots *roots, int from, int to, const char *name)
{
    char target[PATH_MAX] = "";
    char moved[2 * PATH_MAX];
    if (readlinkat(from, name, target, sizeof target - 1) < 0)
        return false;
    size_t size = strlen(roots->from);
    if (strncmp(target, roots->from, size) != 0 || (target[size] && target[size] != '/'))
        return symlinkat(target, to, name) == 0;
    snprintf(moved, sizeof moved, "%s%s", roots->to, target + size);
    return symlinkat(moved, to, name) == 0;
}

static bool is_object(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && (strcmp(suffix, ".o") == 0 || strcmp(suffix, ".a") == 0);
}

/* A fixture may have such a name too, so the content decides. */
static bool is_build_product(int parent, const char *name)
{
    char magic[4] = "";
    int fd = is_object(name) ? openat(parent, name, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool whole = read(fd, magic, sizeof magic) == sizeof magic;
    close(fd);
    return whole && (memcmp(magic, "\177ELF", 4) == 0 || memcmp(magic, "!<ar", 4) == 0);
}

static bool copy_folder(const CopyRoots *roots, int from_parent, const char *from_name,
                        int to_parent, const char *to_name);

static bool copy_entry(const CopyRoots *roots, int from, int to, const char *name)
{
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    bool copied;
    if (S_ISDIR(status.st_mode))
        copied = copy_folder(roots, from, name, to, name) &&
                 fchmodat(to, name, status.st_mode & ACCESSPERMS, 0) == 0;
    else if (S_ISLNK(status.st_mode))
        copied = copy_link(roots, from, to, name);
    else if (S_ISREG(status.st_mode) && !is_build_product(from, name))
        copied = copy_file(from, name, to, name, 0);
    else
        return true;
    if (!copied)
        return errno == EACCES; /* the command could not have read it either */
    const struct timespec times[] = {status.st_atim, status.st_mtim};
    return utimensat(to, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool copy_folder(const CopyRoots *roots, int from_parent, const char *from_name,
                        int to_parent, const char *to_name)
{
    int fd = open_folder(from_parent, from_name);
    DIR *from = fd < 0 ? NULL : fdopendir(fd);
    if (!from)
        return false;
    int to = mkdirat(to_parent, to_name, 0755) == 0 ? open_folder(to_parent, to_name) : -1;
    bool copied = to >= 0;
    for (const char *name; copied && (name = next_name(from));)
        copied = copy_entry(roots, fd, to, name);
    closedir(from);
    if (to >= 0)
        close(to);
    return copied;
}

bool tree_copy(const char *from, const char *to)
{
    return copy_folder(&(CopyRoots){from, to}, AT_FDCWD, from, AT_FDCWD, to);
}

static int enter_folder(int parent, const char *name)
{
    int folder = open_folder(parent, name);
    if (folder < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) &&
        tree_remove(parent, name) && mkdirat(parent, name, 0755) == 0)
        return open_folder(parent, name);
    return folder;
}

static bool change_entry(int parent, const char *name, const KeeperChange *change)
{
    if (change->kind == KEEPER_MAKE_FOLDER) {
        int folder = enter_folder(parent, name);
        return folder >= 0 && close(folder) == 0 &&
               fchmodat(parent, name, change->mode ? change->mode & ACCESSPERMS : 0755, 0) == 0;
    }
    if (!tree_remove(parent, name))
        return false;
    if (change->kind == KEEPER_MAKE_LINK)
        return symlinkat(change->source, parent, name) == 0;
    return change->kind == KEEPER_REMOVE ||
           copy_file(AT_FDCWD, change->source, parent, name, change->mode);
}

bool tree_change(const char *root, const KeeperChange *change)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", change->path);
    bool removing = change->kind == KEEPER_REMOVE;
    int parent = open_folder(AT_FDCWD, root);
    const char *name = strtok(path, "/");
    while (parent >= 0) {
        if (!name || strcmp(name, "..") == 0) {
            close(parent);
            errno = EINVAL;
            return false;
        }
        const char *next = strtok(NULL, "/");
        if (!next) {
            bool changed = change_entry(parent, name, change);
            close(parent);
            return changed;
        }
        int child = removing ? open_folder(parent, name) : enter_folder(parent, name);
        close(parent);
        parent = child;
        name = next;
    }
    return removing;
}

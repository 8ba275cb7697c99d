#include "core/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/base/text.h"

enum {
    CHUNK_SIZE = 64 * 1024
};

void files_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

static bool read_to_end(int fd, GString *out)
{
    char chunk[CHUNK_SIZE];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0)
        g_string_append_len(out, chunk, count);
    return count == 0;
}

bool files_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (count < 0)
            return false;
        done += count;
    }
    return true;
}

char *files_read(const char *path, size_t *size, GError **error)
{
    g_auto(AutoFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) content = g_string_new(NULL);
    if (fd < 0 || !read_to_end(fd, content)) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (size)
        *size = content->len;
    return g_string_free(g_steal_pointer(&content), false);
}

GBytes *files_read_bytes(const char *path, GError **error)
{
    size_t size;
    char *content = files_read(path, &size, error);
    return content ? g_bytes_new_take(content, size) : NULL;
}

char *files_read_in(const char *folder, const char *path, size_t *size)
{
    g_autofree char *absolute = g_canonicalize_filename(path, folder);
    return files_read(absolute, size, NULL);
}

char *files_read_line(const char *folder, const char *path, unsigned line)
{
    g_autofree char *text = files_read_in(folder, path, NULL);
    if (!text || line == 0)
        return NULL;
    const char *start = text;
    for (unsigned i = 1; i < line; i++) {
        const char *end = strchr(start, '\n');
        if (!end)
            return NULL;
        start = end + 1;
    }
    return g_strstrip(g_strndup(start, strcspn(start, "\n")));
}

char *files_tail(const char *path, unsigned count)
{
    g_auto(AutoFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) content = g_string_new(NULL);
    if (fd >= 0) {
        lseek(fd, -CHUNK_SIZE, SEEK_END); /* a shorter file stays at its start */
        read_to_end(fd, content);
    }
    for (size_t i = 0; i < content->len; i++) {
        if (!content->str[i])
            content->str[i] = ' ';
    }
    return text_last_lines(content->str, count);
}

/* The file gets its name only when it is whole, so a kill while writing leaves nothing behind. */
static bool write_temporary(const char *temporary, const char *target, const void *data,
                            size_t size, bool durable)
{
    g_autofree char *folder = g_path_get_dirname(temporary);
    g_auto(AutoFd) fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    bool unnamed = fd >= 0;
    if (!unnamed)
        fd = open(temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    struct stat old;
    if (fd < 0 || (stat(target, &old) == 0 && fchmod(fd, old.st_mode & ALLPERMS) != 0))
        return false;
    if (!files_write_all(fd, data, size) || (durable && fsync(fd) != 0))
        return false;
    g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", fd);
    return !unnamed || linkat(AT_FDCWD, self, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0;
}

static bool sync_path(const char *path)
{
    g_auto(AutoFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

/* Not every file system can sync a folder, and the file is whole either way. */
static void sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    sync_path(folder);
}

static bool write_file(const char *path, const void *data, gssize size, bool durable,
                       GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    size_t count = size < 0 ? strlen(data) : (size_t)size;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        /* A device or a pipe, such as /dev/stdout, must stay what it is. */
        g_auto(AutoFd) fd = open(path, O_WRONLY | O_CLOEXEC);
        if (fd >= 0 && files_write_all(fd, data, count))
            return true;
        return error_set_errno(error, "cannot write %s", path);
    }
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *temporary =
        g_strdup_printf("%s/.draft-%d-%08x", folder, gettid(), g_random_int());
    if (write_temporary(temporary, target, data, count, durable) &&
        rename(temporary, target) == 0) {
        if (durable)
            sync_folder_of(target);
        return true;
    }
    error_set_errno(error, "cannot write %s", path);
    unlink(temporary);
    return false;
}

bool files_write(const char *path, const void *data, gssize size, GError **error)
{
    return write_file(path, data, size, false, error);
}

bool files_write_durably(const char *path, const void *data, gssize size, GError **error)
{
    return write_file(path, data, size, true, error);
}

bool files_replace(const char *draft, const char *path, GError **error)
{
    if (!sync_path(draft) || rename(draft, path) != 0)
        return error_set_errno(error, "cannot write %s", path);
    sync_folder_of(path);
    return true;
}

bool files_make_folder(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, 0777) == 0)
        return true;
    return error_set_errno(error, "cannot make the folder %s", path);
}

char *files_make_temp_folder(GError **error)
{
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *path = g_build_filename(parent, "vivo-XXXXXX", NULL);
    if (g_mkdtemp(path))
        return g_steal_pointer(&path);
    error_set_errno(error, "cannot make a temporary folder in %s (see TMPDIR)", parent);
    return NULL;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GStrv files_list(const char *folder, GError **error)
{
    DIR *stream = opendir(folder);
    if (!stream) {
        error_set_errno(error, "cannot read the folder %s", folder);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new();
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    closedir(stream);
    g_ptr_array_sort(names, compare_names);
    return strings_end(names);
}

bool files_remove(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return error_set_errno(error, "cannot remove %s", path);
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    g_auto(GStrv) names = files_list(path, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *child = g_build_filename(path, *name, NULL);
        if (!files_remove(child, error))
            return false;
    }
    if (rmdir(path) == 0 || errno == ENOENT)
        return true;
    return error_set_errno(error, "cannot remove %s", path);
}

static bool copy_content(const char *from, const char *to)
{
    g_auto(AutoFd) in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return false;
    g_auto(AutoFd) out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (out < 0)
        return false;
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(sendfile(out, in, NULL, 1 << 30))) > 0)
        continue;
    return count == 0;
}

static bool copy_link(const char *from, const char *to)
{
    g_autofree char *target = g_file_read_link(from, NULL);
    return target && symlink(target, to) == 0;
}

static bool copy_folder(const char *from, const char *to, GError **error)
{
    g_auto(GStrv) names = files_list(from, error);
    if (!names || !files_make_folder(to, error))
        return false;
    for (char **name = names; *name; name++) {
        g_autofree char *source = g_build_filename(from, *name, NULL);
        g_autofree char *target = g_build_filename(to, *name, NULL);
        if (!files_copy(source, target, error))
            return false;
    }
    return true;
}

bool files_copy(const char *from, const char *to, GError **error)
{
    struct stat status;
    struct stat old;
    if (lstat(from, &status) != 0)
        return error_set_errno(error, "cannot copy %s", from);
    bool folder = S_ISDIR(status.st_mode);
    bool link = S_ISLNK(status.st_mode);
    if (!folder && !link && !S_ISREG(status.st_mode))
        return true;
    if (lstat(to, &old) == 0) {
        if (old.st_dev == status.st_dev && old.st_ino == status.st_ino)
            return true;
        if (!S_ISDIR(old.st_mode))
            unlink(to);
    }
    if (folder && !copy_folder(from, to, error))
        return false;
    const struct timespec times[] = {status.st_atim, status.st_mtim};
    bool copied = true;
    if (link)
        copied = copy_link(from, to);
    else if (!folder)
        copied = copy_content(from, to);
    if (copied && !link)
        copied = chmod(to, status.st_mode & ACCESSPERMS) == 0;
    if (!copied || utimensat(AT_FDCWD, to, times, AT_SYMLINK_NOFOLLOW) != 0)
        return error_set_errno(error, "cannot copy %s to %s", from, to);
    return true;
}

bool files_equal(const char *left, const char *right)
{
    g_auto(AutoFd) a = open(left, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_auto(AutoFd) b = open(right, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autofree char *chunks = g_malloc(2 * CHUNK_SIZE);
    for (;;) {
        ssize_t count = read(a, chunks, CHUNK_SIZE);
        if (count < 0 || read(b, chunks + CHUNK_SIZE, CHUNK_SIZE) != count ||
            memcmp(chunks, chunks + CHUNK_SIZE, count) != 0)
            return false;
        if (count == 0)
            return true;
    }
}

static FilesVerdict add_usage(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    *(uint64_t *)data += (uint64_t)entry->status.st_blocks * S_BLKSIZE;
    return FILES_CONTINUE;
}

uint64_t files_disk_usage(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    uint64_t bytes = (uint64_t)status.st_blocks * S_BLKSIZE;
    if (S_ISDIR(status.st_mode))
        files_walk(path, add_usage, &bytes, NULL);
    return bytes;
}

const char *files_relative(const char *folder, const char *path)
{
    size_t size = strlen(folder);
    while (size > 0 && folder[size - 1] == '/')
        size--;
    if (strncmp(path, folder, size) != 0 || (path[size] && path[size] != '/'))
        return NULL;
    return path + size + strspn(path + size, "/");
}

static bool walk_folder(const char *root, const char *folder, FilesVisitor visit, void *data,
                        GError **error)
{
    bool top = folder == root;
    g_auto(GStrv) names = files_list(folder, top ? error : NULL);
    if (!names)
        return !top;
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(folder, "/", *name, NULL);
        FilesEntry entry = {.path = path, .relative = path + strlen(root) + 1, .name = *name};
        if (lstat(path, &entry.status) != 0)
            continue;
        FilesVerdict verdict = visit(&entry, data, error);
        if (verdict == FILES_FAIL)
            return false;
        if (verdict == FILES_CONTINUE && S_ISDIR(entry.status.st_mode) &&
            !walk_folder(root, path, visit, data, error))
            return false;
    }
    return true;
}

bool files_walk(const char *root, FilesVisitor visit, void *data, GError **error)
{
    return walk_folder(root, root, visit, data, error);
}

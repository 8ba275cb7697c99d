/* Files and folders. Nothing here follows a symbolic link inside a tree. Errors are environment
 * errors that name the path. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Closes the descriptor unless it is -1, sets it to -1, and keeps errno. */
void files_close(int *fd);

/* `g_auto(AutoFd) fd = open(...)` is closed at the end of its scope. */
typedef int AutoFd;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AutoFd, files_close)

/* Goes on after short writes. On failure errno is set. */
bool files_write_all(int fd, const void *data, size_t size);

/* The whole file with a NUL after it, or NULL. `size` may be NULL. */
char *files_read(const char *path, size_t *size, GError **error);

GBytes *files_read_bytes(const char *path, GError **error);

/* files_read() of a path that is absolute, or relative to `folder`. */
char *files_read_in(const char *folder, const char *path, size_t *size);

/* One line of such a file, counted from 1, without the white space around it; or NULL. */
char *files_read_line(const char *folder, const char *path, unsigned line);

/* At most the last `count` lines of a file of any size; empty if it cannot be read. */
char *files_tail(const char *path, unsigned count);

/* Replaces the file all at once: a reader, or a crash of vivo, sees the old content or the new.
 * It keeps the old file's mode, and writes through a link. A `size` of -1 means a string. */
bool files_write(const char *path, const void *data, gssize size, GError **error);

/* Likewise, and a power cut too leaves the old content or the new. It waits for the disk, so it is
 * for what vivo cannot make again. */
bool files_write_durably(const char *path, const void *data, gssize size, GError **error);

/* Renames the file `draft` to `path`, with the promise of files_write_durably(). */
bool files_replace(const char *draft, const char *path, GError **error);

/* Makes the folder and its parents, where missing. */
bool files_make_folder(const char *path, GError **error);

/* A new private folder in $TMPDIR, which the caller removes. */
char *files_make_temp_folder(GError **error);

/* The names in a folder, sorted. */
GStrv files_list(const char *folder, GError **error);

/* Removes a file, a link or a whole tree, read-only folders too. A missing path is fine. */
bool files_remove(const char *path, GError **error);

/* Copies a file, a link or a whole tree, with modes and modification times. Files and links that
 * are in the way are replaced, and folders are merged. The parent of `to` must exist. */
bool files_copy(const char *from, const char *to, GError **error);

/* True if both files can be read and hold the same bytes. */
bool files_equal(const char *left, const char *right);

/* The bytes on disk under `path`. */
uint64_t files_disk_usage(const char *path);

/* What follows `folder` and its slash in `path`: "" for the folder itself, NULL for a path that
 * is not inside. It compares text only. */
const char *files_relative(const char *folder, const char *path);

typedef struct {
    const char *path;     /* the root, then `relative` */
    const char *relative; /* to the root */
    const char *name;     /* the last part */
    struct stat status;   /* from lstat() */
} FilesEntry;

typedef enum {
    FILES_CONTINUE,
    FILES_SKIP, /* do not enter this folder */
    FILES_FAIL, /* end the walk; the visitor has set the error */
} FilesVerdict;

typedef FilesVerdict (*FilesVisitor)(const FilesEntry *entry, void *data, GError **error);

/* Visits everything below `root` in order of name, a folder before its content. Entries that
 * vanish meanwhile, and folders below the root that may not be read, are passed over. */
bool files_walk(const char *root, FilesVisitor visit, void *data, GError **error);

/* What a path leads to for this execution, whose working folder is its own too. */
#pragma once

#include <limits.h>

#include "plugins/runtime/sandbox/files.h"

typedef struct {
    long error;    /* why nothing is there, or 0 */
    bool is_free;  /* nothing is there, but the name is a good one */
    StandIn *file; /* NULL for what is as it really is */
    mode_t type;   /* S_IFREG and so on, or 0 if nothing is there */
    struct stat real;
    /* How to name it to the kernel: by a descriptor and a path, as for openat. */
    long folder;
    long name;
    bool is_hidden;      /* the kernel knows nothing of how it stands */
    char path[PATH_MAX]; /* absolute; empty for a file that was given by its descriptor */
} Place;

void places_prepare(void);

/* Takes arguments as fstatat does, with the flags AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. With the
 * second `name` may be NULL. */
void places_find(Place *place, long folder, long name, int flags);

/* Whether entries can be made and removed in the folder that holds the place: 0 or a negative
 * errno. `device` gets that folder's. */
long places_check_parent(const Place *place, dev_t *device);

/* Makes sure that the regular file at the place has a stand-in: 0 or a negative errno. */
long places_take_over(Place *place, bool keep_contents);

/* As stat or lstat of an absolute path. A frozen host asks the kernel only once. */
long places_real_status(const char *path, bool follow, struct stat *status);
bool places_really_writable(const char *path);

/* Writes the absolute path of an open folder: 0 or a negative errno. */
long places_folder_path(int fd, char path[PATH_MAX]);

const char *places_working_folder(void);
void places_change_working_folder(const char *path);

void places_undo(void);

/* The files that an execution has been given, or has written, made or removed. They exist only in
 * memory, and are gone after the execution.
 *
 * A stand-in takes the place of a file or a folder. One for a real file has that file's device and
 * inode, and is found by those under whatever name. Names that the execution has made or removed
 * are kept beside, as absolute paths. */
#pragma once

#include <sys/stat.h>

#include "plugins/runtime/sandbox/contents.h"

typedef struct StandIn {
    struct StandIn *next;
    struct stat status; /* but for the size: see files_status */
    Contents contents;
    const char *path; /* of a folder */
    bool was_written; /* since its times were last set */
} StandIn;

typedef struct FileName {
    struct FileName *next; /* in the order in which they were first used */
    StandIn *file;         /* NULL if the name has been removed */
    size_t length;
    char path[];
} FileName;

void files_prepare(void);

/* Zeroed memory that lasts until the execution ends. NULL if there is no more. */
void *files_allocate(size_t size);

/* The stand-in for the real file with this status, or NULL. */
StandIn *files_find(const struct stat *status);

/* Makes one. NULL if there is no room; `contents` are taken in any case. */
StandIn *files_stand_in_for(const struct stat *status, Contents contents);

/* A new and empty file or folder, as yet without a name. NULL if there is no room. */
StandIn *files_make(mode_t mode, dev_t device);

struct stat files_status(StandIn *file);

/* Whether its mode grants this user R_OK, W_OK and X_OK, as far as `access` has them. */
bool files_permit(const StandIn *file, int access);

/* The longest name that the path is or lies below, a removed one only if there is no other. NULL if
 * the path is as it really is. */
const FileName *files_deciding_name(const char *path);

FileName *files_first_name(void);

/* Lets the path lead to `file`, or with NULL to nothing. False if there is no room. */
bool files_set_name(const char *path, StandIn *file);

/* What follows `folder` and a slash in the name, or NULL if it does not lie below that. */
const char *files_name_below(const FileName *name, const char *folder);

/* As ArgMemory.make_file. */
char *files_make_input(const char *like, const void *data, size_t size);

/* For this execution the existing file at `path`, which is absolute and resolved, has these bytes,
 * under whatever name it is opened. The bytes must stay as they are until the execution ends. */
void files_replace(const char *path, const void *data, size_t size);

void files_undo(void);

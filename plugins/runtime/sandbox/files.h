/* The files that an execution has written, made or removed. They exist only in memory, under
 * their absolute paths, and are gone after the execution. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#define FILES_PATH_MAX 1024

typedef enum {
    STAND_IN_FILE,
    STAND_IN_FOLDER,
    STAND_IN_REMOVED
} StandInKind;

typedef struct {
    StandInKind kind;
    int fd;       /* the runtime's: a file in memory, or an empty folder */
    dev_t device; /* with `inode`, the real file that files_replace has replaced; or 0 */
    ino_t inode;
    char path[FILES_PATH_MAX];
} StandIn;

void files_prepare(void);
bool files_any(void);

/* NULL if the path is as it really is. */
StandIn *files_find(const char *path);

/* The stand-in that files_replace has made for the real file with this status, or NULL. */
StandIn *files_find_replaced(const struct stat *status);

/* Replaces what is at the path. A file gets the content of `source`, a descriptor, unless that is
 * negative. NULL if there is no room for it. */
StandIn *files_put(const char *path, StandInKind kind, int source);

/* Gives a file's stand-in a second name. */
StandIn *files_link(const StandIn *file, const char *path);

/* The descriptor of the stand-in for a file that the host has open, made if need be; or -1. */
int files_stand_in_for(int fd);

/* As ArgMemory.make_file. */
char *files_make_input(const char *like, const void *data, size_t size);

/* For this execution the existing file at `path`, which is absolute and resolved, has these bytes,
 * under whatever name it is opened. The bytes must stay as they are until the execution ends. */
void files_replace(const char *path, const void *data, size_t size);

void files_undo(void);

/* File descriptors in the sandbox.
 *
 * At the point, those that lead outside are cut. An execution that uses one of the others first
 * gets a private version of it, with its own offset and, if it may write, its own content. A
 * descriptor for a stand-in is only a number to the kernel, which has something else open there. */
#pragma once

#include "plugins/runtime/sandbox/files.h"

/* A stand-in that has been opened. Duplicates of a descriptor share it. */
typedef struct {
    StandIn *file;
    off_t offset;
    int flags;
} OpenFile;

/* What the sandbox knows of a descriptor that the execution uses. */
typedef struct {
    OpenFile *open;   /* NULL if the kernel serves it */
    bool is_sink;     /* all that is written to it is dropped */
    bool is_lost;     /* the host has something there that an execution cannot have */
    bool never_waits; /* as with a regular file */
    uint32_t listed;  /* of a folder: how many of the execution's own entries have been read */
} Descriptor;

/* With `threaded`, pipes and socket pairs between the process's own threads are left working. */
void descriptors_freeze(bool threaded);

/* Moves a descriptor of the runtime's out of the host's way, and hides it. Returns the new one. */
int descriptors_adopt(int fd);
void descriptors_discard(int fd);

/* From now on reports go to `fd`, which is adopted. Before that they go nowhere. */
void descriptors_report_to(int fd);
void descriptors_report(const void *data, size_t size);

/* Adds what the execution wrote to standard error to the report, up to a limit. */
void descriptors_echo(const void *data, size_t size);

/* Before the execution uses a descriptor in a way that may change it. NULL if it is not open. */
Descriptor *descriptors_use(int fd);

/* The stand-in that it is open on, or NULL. This changes nothing. */
OpenFile *descriptors_open_file(int fd);

/* Those that the execution has opened on a real file now lead to its new stand-in. */
void descriptors_turn_to(StandIn *file);

/* Before the execution closes or replaces it, or changes its flag. False if it is the runtime's. */
bool descriptors_set_aside(int fd);

/* These note what the execution has done. The first does nothing if `fd` is an error, and returns
 * it in any case. */
long descriptors_opened(long fd, Descriptor like);
void descriptors_closed(int fd);

/* A new descriptor for a stand-in, and one for /dev/null. */
long descriptors_open(StandIn *file, int flags);
long descriptors_open_sink(int flags);

/* Opens the kernel's file anew. */
long descriptors_reopen(int fd, int flags);

/* Writes the path of the kernel's file into `path`. */
bool descriptors_path(int fd, char *path, size_t size);

/* For this execution `fd` reads these bytes, from their start, as a regular file. They must stay as
 * they are until the execution ends. */
void descriptors_replace_input(int fd, const void *data, size_t size);

void descriptors_undo(void);

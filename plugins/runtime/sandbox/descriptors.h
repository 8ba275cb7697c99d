/* File descriptors in the sandbox.
 *
 * At the point, those that lead outside are cut. An execution that uses one of the others first
 * gets a private version of it, with its own offset and, if it may write, its own content. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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

/* True if all that is written to it is dropped. */
bool descriptors_is_sink(int fd);

/* A new descriptor for /dev/null. */
long descriptors_open_null(void);

/* Before the execution uses a descriptor in a way that changes it. False if there is no such. */
bool descriptors_make_private(int fd);

/* Before the execution closes or replaces it. False if it is the runtime's. */
bool descriptors_set_aside(int fd);

/* Notes that the execution has opened `fd`, unless that is an error, and returns it. */
long descriptors_opened(long fd);

/* Opens the same file anew. */
long descriptors_reopen(int fd, int flags);

/* Writes the path of the file into `path`. */
bool descriptors_path(int fd, char *path, size_t size);

/* For this execution `fd` reads these bytes, from their start, as a regular file. They must stay as
 * they are until the execution ends. */
void descriptors_replace_input(int fd, const void *data, size_t size);

void descriptors_undo(void);

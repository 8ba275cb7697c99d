/* What an earlier build left in a checkout. Copied into a workspace it would make `make` do
 * nothing, and CMake refuse. What git ignores is no guide, since a build may need that too (a
 * generated `configure`); so files are known by name and content, and what git tracks stays. */
#pragma once

#include "core/base/files.h"
#include "core/base/task.h"

typedef struct Leftovers Leftovers;

typedef enum {
    LEFTOVER_NONE,
    LEFTOVER_OUTPUT,     /* to be left behind */
    LEFTOVER_PREBUILT,   /* a binary that is needed, though the build may know how to remake it */
    LEFTOVER_CONFIGURED, /* written by `configure`: needed, but it names the checkout's path */
} LeftoverKind;

/* `task` gets a warning if git cannot say what it tracks. */
Leftovers *leftovers_new(const char *root, Task *task);
void leftovers_free(Leftovers *leftovers);

/* Entries must come in the order of files_walk(). */
LeftoverKind leftovers_classify(Leftovers *leftovers, const FilesEntry *entry);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leftovers, leftovers_free)

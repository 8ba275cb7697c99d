/* Making a workspace's tree hold the sources, with modification times that lead `make` to the
 * same result as a build from nothing. */
#pragma once

#include "core/base/task.h"
#include "core/project/manifest.h"

typedef struct {
    const char *tree;
    const char *source; /* the folder that `after` was scanned from */
    bool pristine;
    const Manifest *before; /* what the tree was last synced to; NULL for an empty tree */
    Manifest *after;
    Task *task;
} TreeSync;

/* True if old output could survive the changes and falsify the build: a Makefile or the like
 * changed, or a file that the `build` command names, or a unit is gone. */
bool sync_needs_clean_tree(const TreeSync *sync, const char *build);

/* Copies what differs, removes what is gone, and notes in `after` how the copies look. */
bool sync_apply(const TreeSync *sync, GError **error);

/* Notes how the copies look after a build, which may have rewritten some. */
void sync_note_build(const TreeSync *sync);

/* With sources that have not changed: puts back, with their old times, the copies that were
 * changed or removed since the build. */
bool sync_restore(const TreeSync *sync, GError **error);

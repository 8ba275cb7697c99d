/* The sources of a workspace: what a folder holds now, or what it held at the last sync. */
#pragma once

#include "core/base/task.h"
#include "core/project/leftovers.h"

typedef struct Manifest Manifest;

typedef struct {
    char *relative;
    uint64_t content;   /* a hash of the type, the run bit and the bytes or the link's target */
    uint64_t signature; /* of the source's stat(): while it stays, so does `content`. Or 0. */
    uint64_t copy;      /* a hash of the copy's type, mode, size and time, or 0 */
    int64_t copy_time;  /* in nanoseconds */
    bool changed_by_build;

    /* Only after a scan: */
    char *origin;
    struct stat status;
    LeftoverKind kind;
    char *link; /* the target, which with `link_in_tree` is relative to the root */
    bool link_in_tree;
} ManifestEntry;

/* Lists the sources in `root`, parents first. Files that `known` (may be NULL) has with the same
 * signature are not read. See WorkspaceRecipe for `pristine`. */
Manifest *manifest_scan(const char *root, bool pristine, const Manifest *known, Task *task,
                        GError **error);

/* NULL if the file is missing, damaged or of another version. */
Manifest *manifest_load(const char *path);
bool manifest_save(const Manifest *manifest, const char *path, GError **error);
void manifest_free(Manifest *manifest);

/* These two take NULL for an empty manifest. */
size_t manifest_count(const Manifest *manifest);
ManifestEntry *manifest_find(const Manifest *manifest, const char *relative);

ManifestEntry *manifest_entry(const Manifest *manifest, size_t index);

/* The sources that `after` added, changed or lost; the array borrows them. */
GPtrArray *manifest_differences(const Manifest *before, const Manifest *after);

int64_t manifest_nanoseconds(struct timespec time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

/* The one workspace in which all revisions are built. What a build makes names its own path, so
 * earlier builds are kept in a cache, and the nearest is put back for the next build to start from.
 *
 *   .vivo/work/history/                  the workspace
 *   .vivo/cache/history-1/source/        the exported revision
 *                         shelf/STAMP/   built workspaces
 *                         objects/       vivo-cc's cache, for builds that must start from nothing
 */
#pragma once

#include "core/project/workspace.h"

#define REVISION_WORKSPACE "history"

typedef struct RevisionBuilds RevisionBuilds;

/* Waits until no one else uses the workspace, and keeps it locked until it is freed. */
RevisionBuilds *revision_builds_open(const Project *project, Task *task, GError **error);
void revision_builds_free(RevisionBuilds *builds);

/* Where to export a revision. */
const char *revision_builds_source_folder(const RevisionBuilds *builds);

/* Gives the workspace the build that is nearest to `recipe`, and the recipe the cache of objects.
 * Past `limit_bytes` the least recently used builds and objects go. This only saves time: the build
 * that follows compares the sources. */
bool revision_builds_prepare(RevisionBuilds *builds, WorkspaceRecipe *recipe, uint64_t limit_bytes,
                             Task *task, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RevisionBuilds, revision_builds_free)

/* The one workspace in which all revisions are built, so that each build starts from the last. What
 * a build makes names its own path, so earlier builds are kept on a shelf and moved back when their
 * revision is wanted again.
 *
 *   .vivo/work/history/                the workspace
 *   .vivo/cache/history-1/source/      the exported revision
 *                        /shelf/KEY/   built workspaces; the least recently used go first
 */
#pragma once

#include "core/base/task.h"
#include "core/project/project.h"

#define STAGE_WORKSPACE "history"

typedef struct Stage Stage;

/* Waits until no one else has the stage, and keeps it until it is freed. */
Stage *stage_open(const Project *project, Task *task, GError **error);
void stage_free(Stage *stage);

/* Where to export a revision. */
const char *stage_source_folder(const Stage *stage);

/* Gives the workspace the build that `key` names if that is on the shelf, or else the latest good
 * one, and trims the shelf. This only saves time: the build that follows compares the sources. */
bool stage_prepare(Stage *stage, uint64_t key, uint64_t shelf_bytes, Task *task, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

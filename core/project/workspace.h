/* A workspace: a copy of the working tree or of a revision, built with vivo-cc.
 *
 *   .vivo/work/NAME/tree/       the sources and what the build made of them
 *                   keep/       the bitcode and link commands that vivo-cc keeps
 *                   records/    recordings of this build: emptied whenever a build begins
 *                   shims/      links to vivo-cc, named as the installed compilers are
 *                   build.log
 *
 * Any number of processes may use a workspace under a shared lock; building takes it alone. */
#pragma once

#include "core/base/file_lock.h"
#include "core/base/files.h"
#include "core/base/task.h"
#include "core/project/project.h"

/* The workspace of the working tree. */
#define WORKSPACE_MAIN "main"

typedef struct Manifest Manifest;
typedef struct Workspace Workspace;

/* What a workspace should hold. */
typedef struct {
    const char *source;     /* the checkout, or a folder with an exported revision */
    bool pristine;          /* `source` holds no build output, so nothing is left behind */
    const char *build;      /* a shell command */
    const char *cflags;     /* as in ConfigProject, or NULL */
    const char *sanitizers; /* likewise */
    int64_t timeout_us;     /* for the build command, or 0 */
    const char *objects;    /* a folder in which vivo-cc caches objects, or NULL */
    bool plain;             /* with the sanitizers alone, and no instrumentation */
} WorkspaceRecipe;

/* The working tree, built as `config` says. It borrows from both. */
WorkspaceRecipe workspace_recipe(const Project *project, const Config *config);

/* Makes the folders, if missing. It takes no lock. */
Workspace *workspace_new(const Project *project, const char *name, GError **error);
void workspace_free(Workspace *workspace);

/* Returns with a build of `recipe` and a shared lock, building only if it must, for which it waits
 * until all other users have let go. Files are compared by content, so `source` may be another
 * folder every time. Sources that were changed or removed in the tree are put back without a
 * build. If only files other than code changed and the workspace is in use, the old build serves.
 * A failed build is an environment error with the log's last lines. */
bool workspace_update(Workspace *workspace, const WorkspaceRecipe *recipe, Task *task,
                      GError **error);

/* True if the last build succeeded and was of this recipe and these sources. It reads only files
 * whose size or times have changed, and needs no lock. */
bool workspace_is_current(const Workspace *workspace, const WorkspaceRecipe *recipe);

/* About how much work it would be to build `sources` (see manifest_scan) in this workspace if
 * `folder`, a copy of it from earlier, were put in its place: the number of files that differ, or
 * SIZE_MAX if nothing could be built upon. */
size_t workspace_distance(const Workspace *workspace, const char *folder,
                          const WorkspaceRecipe *recipe, Manifest *sources);

/* True if the last update failed in the build command, and not in vivo or the machine. */
bool workspace_build_failed(const Workspace *workspace);

/* A number that is new with every build; 0 while there is no good build. */
uint64_t workspace_stamp(const Workspace *workspace);

/* The longest that a good build of it has taken; 0 if that is not known. */
double workspace_longest_build_seconds(const Workspace *workspace);

/* Each gives up the lock that this Workspace holds, then takes the new one. The first waits, and
 * tells the task so; the second returns false at once. */
bool workspace_lock(Workspace *workspace, FileLockMode mode, Task *task, GError **error);
bool workspace_try_lock(Workspace *workspace, FileLockMode mode);
void workspace_unlock(Workspace *workspace);

const Project *workspace_project(const Workspace *workspace);

/* Absolute paths, but for the name. Other modules may keep files of their own in the folder. */
const char *workspace_name(const Workspace *workspace);
const char *workspace_folder(const Workspace *workspace);
const char *workspace_tree(const Workspace *workspace);
const char *workspace_keep_folder(const Workspace *workspace);
const char *workspace_records_folder(const Workspace *workspace);
const char *workspace_log_path(const Workspace *workspace);

/* The whole environment of the last build, for host and test commands too: vivo's own, with CC,
 * CXX, PATH, vivo-cc's variables and GIT_CEILING_DIRECTORIES set. */
GStrv workspace_environment(const Workspace *workspace);

/* The names of the project's workspaces, sorted. */
GStrv workspace_list(const Project *project);

/* Deletes a workspace, unless it is in use: that gives false with no error. */
bool workspace_remove(const Project *project, const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

#include "core/history/revision_builds.h"

#include <stdio.h>

#include "core/base/file_lock.h"
#include "core/project/manifest.h"

#define CACHE_FOLDER "cache/history-1"

/* In a cached workspace: its size in bytes. */
#define SIZE_FILE "size"

/* How many of the latest builds are compared, and the objects' part of the size limit. */
#define MAX_COMPARED 64
#define OBJECTS_SHARE 4

struct RevisionBuilds {
    FileLock *lock;
    Workspace *workspace;
    char *source;
    char *cached_builds;
    char *objects;
    char *temporary; /* a copy that is under way */
};

/* A cached build, or an object. */
typedef struct {
    char *path;
    int64_t used;
    uint64_t size;
} CacheItem;

RevisionBuilds *revision_builds_open(const Project *project, Task *task, GError **error)
{
    g_autoptr(RevisionBuilds) builds = g_new0(RevisionBuilds, 1);
    builds->source = project_state_path(project, CACHE_FOLDER "/source");
    builds->cached_builds = project_state_path(project, CACHE_FOLDER "/shelf");
    builds->objects = project_state_path(project, CACHE_FOLDER "/objects");
    builds->temporary = project_state_path(project, CACHE_FOLDER "/draft");
    g_autofree char *lock = project_state_path(project, REVISION_WORKSPACE ".lock");
    if (!(builds->lock = file_lock_try(lock, FILE_LOCK_EXCLUSIVE, NULL))) {
        task_report(task, TASK_STEP, "waiting for another vivo, which is replaying a revision");
        if (!(builds->lock = file_lock_new(lock, FILE_LOCK_EXCLUSIVE, task, error)))
            return NULL;
    }
    /* The shared lock keeps `vivo clean` away. */
    builds->workspace = workspace_new(project, REVISION_WORKSPACE, error);
    bool ready = builds->workspace &&
                 workspace_lock(builds->workspace, FILE_LOCK_SHARED, task, error) &&
                 files_make_folder(builds->cached_builds, error) &&
                 files_make_folder(builds->objects, error);
    if (!ready)
        return NULL;
    return g_steal_pointer(&builds);
}

void revision_builds_free(RevisionBuilds *builds)
{
    if (!builds)
        return;
    workspace_free(builds->workspace);
    file_lock_free(builds->lock);
    g_free(builds->source);
    g_free(builds->cached_builds);
    g_free(builds->objects);
    g_free(builds->temporary);
    g_free(builds);
}

const char *revision_builds_source_folder(const RevisionBuilds *builds)
{
    return builds->source;
}

/* Folders come and go by renaming, so that a kill never leaves half of one under a real name. */
static bool discard(const RevisionBuilds *builds, const char *path)
{
    g_autofree char *trash = g_strconcat(builds->temporary, ".old", NULL);
    return files_remove(trash, NULL) &&
           (!g_file_test(path, G_FILE_TEST_EXISTS) || rename(path, trash) == 0) &&
           files_remove(trash, NULL);
}

static bool move(const RevisionBuilds *builds, const char *from, const char *to)
{
    return discard(builds, to) && rename(from, to) == 0;
}

static void copy(const RevisionBuilds *builds, const char *from, const char *to)
{
    if (!files_remove(builds->temporary, NULL) || !files_copy(from, builds->temporary, NULL) ||
        !move(builds, builds->temporary, to))
        files_remove(builds->temporary, NULL);
}

static void clear_item(void *item)
{
    g_free(((CacheItem *)item)->path);
}

static int compare_latest_first(const void *left, const void *right)
{
    int64_t a = ((const CacheItem *)left)->used, b = ((const CacheItem *)right)->used;
    return (a < b) - (a > b);
}

static GArray *list_items(const char *folder)
{
    GArray *items = g_array_new(false, false, sizeof(CacheItem));
    g_array_set_clear_func(items, clear_item);
    g_auto(GStrv) names = files_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        char *path = g_build_filename(folder, *name, NULL);
        struct stat status = {0};
        stat(path, &status);
        g_autofree char *note = g_build_filename(path, SIZE_FILE, NULL);
        g_autofree char *size = NULL;
        if (S_ISDIR(status.st_mode))
            size = files_read(note, NULL, NULL);
        CacheItem item = {path, manifest_nanoseconds(status.st_mtim),
                          size ? g_ascii_strtoull(size, NULL, 10) : (uint64_t)status.st_size};
        g_array_append_val(items, item);
    }
    g_array_sort(items, compare_latest_first);
    return items;
}

/* Returns the bytes that are left. */
static uint64_t trim(const RevisionBuilds *builds, const char *folder, uint64_t limit)
{
    g_autoptr(GArray) items = list_items(folder);
    uint64_t kept = 0;
    for (guint i = 0; i < items->len; i++) {
        const CacheItem *item = &g_array_index(items, CacheItem, i);
        if (item->size <= limit - kept)
            kept += item->size;
        else
            discard(builds, item->path);
    }
    return kept;
}

/* Writing the size also dates the folder. */
static void save_build(const RevisionBuilds *builds, uint64_t limit, bool still_needed)
{
    const char *folder = workspace_folder(builds->workspace);
    uint64_t stamp = workspace_stamp(builds->workspace), size = files_disk_usage(folder);
    g_autofree char *path = g_strdup_printf("%s/%" G_GUINT64_FORMAT, builds->cached_builds, stamp);
    g_autofree char *note = g_build_filename(folder, SIZE_FILE, NULL);
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT "\n", size);
    if (!stamp || size > limit || !files_write(note, text, -1, NULL))
        return;
    if (still_needed)
        copy(builds, folder, path);
    else
        move(builds, folder, path);
}

static void change_builds(const RevisionBuilds *builds, const WorkspaceRecipe *recipe,
                          Manifest *sources, uint64_t limit)
{
    const char *folder = workspace_folder(builds->workspace);
    size_t least = workspace_distance(builds->workspace, folder, recipe, sources);
    if (least == 0)
        return;
    g_autoptr(GArray) cached = list_items(builds->cached_builds);
    const char *nearest = NULL;
    for (guint i = 0; i < MIN(cached->len, MAX_COMPARED) && least > 0; i++) {
        const char *path = g_array_index(cached, CacheItem, i).path;
        size_t distance = workspace_distance(builds->workspace, path, recipe, sources);
        if (distance < least)
            nearest = path;
        least = MIN(least, distance);
    }
    save_build(builds, limit, !nearest && least != SIZE_MAX);
    if (nearest && least == 0)
        move(builds, nearest, folder);
    else if (nearest)
        copy(builds, nearest, folder);
}

bool revision_builds_prepare(RevisionBuilds *builds, WorkspaceRecipe *recipe, uint64_t limit_bytes,
                             Task *task, GError **error)
{
    g_autoptr(Manifest) sources = manifest_scan(recipe->source, true, NULL, task, error);
    if (!sources || !workspace_lock(builds->workspace, FILE_LOCK_EXCLUSIVE, task, error))
        return false;
    uint64_t room = limit_bytes - trim(builds, builds->objects, limit_bytes / OBJECTS_SHARE);
    change_builds(builds, recipe, sources, room);
    trim(builds, builds->cached_builds, room);
    workspace_unlock(builds->workspace);
    recipe->objects = builds->objects;
    return true;
}

#include "core/history/stage.h"

#include <stdio.h>

#include "core/base/file_lock.h"
#include "core/project/manifest.h"

#define CACHE_FOLDER "cache/history-1"

/* In a shelved workspace: its size in bytes. */
#define SIZE_FILE "size"

/* How many of the latest builds are compared, and the objects' part of the size limit. */
#define MAX_COMPARED 64
#define OBJECTS_SHARE 4

struct Stage {
    FileLock *lock;
    Workspace *workspace;
    char *source;
    char *shelf;
    char *objects;
    char *draft; /* a copy that is under way */
};

/* A shelved build, or an object. */
typedef struct {
    char *path;
    int64_t used;
    uint64_t size;
} Item;

Stage *stage_open(const Project *project, Task *task, GError **error)
{
    g_autoptr(Stage) stage = g_new0(Stage, 1);
    stage->source = project_state_path(project, CACHE_FOLDER "/source");
    stage->shelf = project_state_path(project, CACHE_FOLDER "/shelf");
    stage->objects = project_state_path(project, CACHE_FOLDER "/objects");
    stage->draft = project_state_path(project, CACHE_FOLDER "/draft");
    g_autofree char *lock = project_state_path(project, STAGE_WORKSPACE ".lock");
    if (!(stage->lock = file_lock_try(lock, FILE_LOCK_EXCLUSIVE, NULL))) {
        task_report(task, TASK_STEP, "waiting for another vivo, which is replaying a revision");
        if (!(stage->lock = file_lock_new(lock, FILE_LOCK_EXCLUSIVE, task, error)))
            return NULL;
    }
    /* The shared lock keeps `vivo clean` away. */
    stage->workspace = workspace_new(project, STAGE_WORKSPACE, error);
    bool ready = stage->workspace &&
                 workspace_lock(stage->workspace, FILE_LOCK_SHARED, task, error) &&
                 files_make_folder(stage->shelf, error) && files_make_folder(stage->objects, error);
    return ready ? g_steal_pointer(&stage) : NULL;
}

void stage_free(Stage *stage)
{
    if (!stage)
        return;
    workspace_free(stage->workspace);
    file_lock_free(stage->lock);
    g_free(stage->source);
    g_free(stage->shelf);
    g_free(stage->objects);
    g_free(stage->draft);
    g_free(stage);
}

const char *stage_source_folder(const Stage *stage)
{
    return stage->source;
}

/* Folders come and go by renaming, so that a kill never leaves half of one under a real name. */
static bool discard(const Stage *stage, const char *path)
{
    g_autofree char *trash = g_strconcat(stage->draft, ".old", NULL);
    return files_remove(trash, NULL) &&
           (!g_file_test(path, G_FILE_TEST_EXISTS) || rename(path, trash) == 0) &&
           files_remove(trash, NULL);
}

static bool move(const Stage *stage, const char *from, const char *to)
{
    return discard(stage, to) && rename(from, to) == 0;
}

static void copy(const Stage *stage, const char *from, const char *to)
{
    if (!files_remove(stage->draft, NULL) || !files_copy(from, stage->draft, NULL) ||
        !move(stage, stage->draft, to))
        files_remove(stage->draft, NULL);
}

static void clear_item(void *item)
{
    g_free(((Item *)item)->path);
}

static int compare_latest_first(const void *left, const void *right)
{
    int64_t a = ((const Item *)left)->used, b = ((const Item *)right)->used;
    return (a < b) - (a > b);
}

static GArray *list_items(const char *folder)
{
    GArray *items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(items, clear_item);
    g_auto(GStrv) names = files_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        char *path = g_build_filename(folder, *name, NULL);
        struct stat status = {0};
        stat(path, &status);
        g_autofree char *note = g_build_filename(path, SIZE_FILE, NULL);
        g_autofree char *size = S_ISDIR(status.st_mode) ? files_read(note, NULL, NULL) : NULL;
        Item item = {path, manifest_nanoseconds(status.st_mtim),
                     size ? g_ascii_strtoull(size, NULL, 10) : (uint64_t)status.st_size};
        g_array_append_val(items, item);
    }
    g_array_sort(items, compare_latest_first);
    return items;
}

/* Returns the bytes that are left. */
static uint64_t trim(const Stage *stage, const char *folder, uint64_t limit)
{
    g_autoptr(GArray) items = list_items(folder);
    uint64_t kept = 0;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (item->size <= limit - kept)
            kept += item->size;
        else
            discard(stage, item->path);
    }
    return kept;
}

/* Writing the size also dates the folder. */
static void shelve(const Stage *stage, uint64_t limit, bool still_needed)
{
    const char *folder = workspace_folder(stage->workspace);
    uint64_t stamp = workspace_stamp(stage->workspace), size = files_disk_usage(folder);
    g_autofree char *path = g_strdup_printf("%s/%" G_GUINT64_FORMAT, stage->shelf, stamp);
    g_autofree char *note = g_build_filename(folder, SIZE_FILE, NULL);
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT "\n", size);
    if (!stamp || size > limit || !files_write(note, text, -1, NULL))
        return;
    if (still_needed)
        copy(stage, folder, path);
    else
        move(stage, folder, path);
}

static void change_builds(const Stage *stage, const WorkspaceRecipe *recipe, Manifest *sources,
                          uint64_t limit)
{
    const char *folder = workspace_folder(stage->workspace);
    size_t least = workspace_distance(stage->workspace, folder, recipe, sources);
    if (least == 0)
        return;
    g_autoptr(GArray) builds = list_items(stage->shelf);
    const char *nearest = NULL;
    for (guint i = 0; i < MIN(builds->len, MAX_COMPARED) && least > 0; i++) {
        const char *path = g_array_index(builds, Item, i).path;
        size_t distance = workspace_distance(stage->workspace, path, recipe, sources);
        nearest = distance < least ? path : nearest;
        least = MIN(least, distance);
    }
    shelve(stage, limit, !nearest && least != SIZE_MAX);
    if (nearest && least == 0)
        move(stage, nearest, folder);
    else if (nearest)
        copy(stage, nearest, folder);
}

bool stage_prepare(Stage *stage, WorkspaceRecipe *recipe, uint64_t limit_bytes, Task *task,
                   GError **error)
{
    g_autoptr(Manifest) sources = manifest_scan(recipe->source, true, NULL, task, error);
    if (!sources || !workspace_lock(stage->workspace, FILE_LOCK_EXCLUSIVE, task, error))
        return false;
    uint64_t room = limit_bytes - trim(stage, stage->objects, limit_bytes / OBJECTS_SHARE);
    change_builds(stage, recipe, sources, room);
    trim(stage, stage->shelf, room);
    workspace_unlock(stage->workspace);
    recipe->objects = stage->objects;
    return true;
}

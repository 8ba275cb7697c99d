#include "core/history/stage.h"

#include <stdio.h>

#include "core/project/manifest.h"
#include "core/project/workspace.h"

#define CACHE_FOLDER "cache/history-1"

/* In a workspace's folder: the key that it was built for and, on the shelf, its size in bytes. */
#define KEY_FILE "revision"
#define SIZE_FILE "size"

struct Stage {
    FileLock *lock;
    Workspace *workspace;
    char *source;
    char *shelf;
    char *draft; /* a copy that is under way */
};

typedef struct {
    char *path;
    int64_t used;
    uint64_t size;
} Shelved;

Stage *stage_open(const Project *project, Task *task, GError **error)
{
    g_autoptr(Stage) stage = g_new0(Stage, 1);
    stage->source = project_state_path(project, CACHE_FOLDER "/source");
    stage->shelf = project_state_path(project, CACHE_FOLDER "/shelf");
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
                 files_make_folder(stage->shelf, error);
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
    g_free(stage->draft);
    g_free(stage);
}

const char *stage_source_folder(const Stage *stage)
{
    return stage->source;
}

static uint64_t read_number(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = files_read(path, NULL, NULL);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static bool write_number(const char *folder, const char *name, uint64_t number, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT "\n", number);
    return files_write(path, text, -1, error);
}

static char *shelf_path(const Stage *stage, uint64_t key)
{
    return g_strdup_printf("%s/%016" G_GINT64_MODIFIER "x", stage->shelf, key);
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

static void clear_shelved(void *shelved)
{
    g_free(((Shelved *)shelved)->path);
}

static int compare_latest_first(const void *left, const void *right)
{
    int64_t a = ((const Shelved *)left)->used, b = ((const Shelved *)right)->used;
    return (a < b) - (a > b);
}

static GArray *list_shelf(const Stage *stage)
{
    GArray *list = g_array_new(false, false, sizeof(Shelved));
    g_array_set_clear_func(list, clear_shelved);
    g_auto(GStrv) names = files_list(stage->shelf, NULL);
    for (char **name = names; name && *name; name++) {
        char *path = g_build_filename(stage->shelf, *name, NULL);
        struct stat status = {0};
        stat(path, &status);
        Shelved shelved = {path, manifest_nanoseconds(status.st_mtim),
                           read_number(path, SIZE_FILE)};
        g_array_append_val(list, shelved);
    }
    g_array_sort(list, compare_latest_first);
    return list;
}

static void trim_shelf(const Stage *stage, uint64_t limit)
{
    g_autoptr(GArray) list = list_shelf(stage);
    uint64_t total = 0;
    for (guint i = 0; i < list->len; i++) {
        const Shelved *shelved = &g_array_index(list, Shelved, i);
        total += shelved->size;
        if (total > limit)
            discard(stage, shelved->path);
    }
}

/* Writing the size also dates the folder. */
static void shelve(const Stage *stage, uint64_t limit, bool still_needed)
{
    const char *folder = workspace_folder(stage->workspace);
    g_autofree char *path = shelf_path(stage, read_number(folder, KEY_FILE));
    uint64_t size = files_disk_usage(folder);
    if (size > limit || !write_number(folder, SIZE_FILE, size, NULL))
        return;
    if (still_needed)
        copy(stage, folder, path);
    else
        move(stage, folder, path);
}

static void change_builds(const Stage *stage, uint64_t key, uint64_t limit)
{
    const char *folder = workspace_folder(stage->workspace);
    g_autofree char *wanted = shelf_path(stage, key);
    bool shelved = g_file_test(wanted, G_FILE_TEST_IS_DIR);
    bool good = workspace_stamp(stage->workspace) != 0;
    if (good && read_number(folder, KEY_FILE) == key)
        return;
    if (good)
        shelve(stage, limit, !shelved);
    g_autoptr(GArray) list = good || shelved ? NULL : list_shelf(stage);
    if (shelved)
        move(stage, wanted, folder);
    else if (list && list->len > 0)
        copy(stage, g_array_index(list, Shelved, 0).path, folder);
}

bool stage_prepare(Stage *stage, uint64_t key, uint64_t shelf_bytes, Task *task, GError **error)
{
    const char *folder = workspace_folder(stage->workspace);
    if (!workspace_lock(stage->workspace, FILE_LOCK_EXCLUSIVE, task, error))
        return false;
    change_builds(stage, key, shelf_bytes);
    trim_shelf(stage, shelf_bytes);
    bool ready = files_make_folder(folder, error) && write_number(folder, KEY_FILE, key, error);
    workspace_unlock(stage->workspace);
    return ready;
}

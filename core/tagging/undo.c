#include "core/tagging/undo.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/project/config_edit.h"
#include "core/store/store.h"

enum {
    EDITS_KEPT = 100
};

char *undo_snapshot(const Project *project)
{
    char *text = files_read(project_config_path(project), NULL, NULL);
    return text ? text : g_strdup("");
}

bool undo_record(const Project *project, const char *before, const char *what, GError **error)
{
    g_autofree char *after = undo_snapshot(project);
    if (g_str_equal(before, after))
        return true;
    g_autoptr(Store) store = store_open(project_state_folder(project), error);
    if (!store || !store_begin(store, error))
        return false;
    bool ok =
        store_exec(store, error,
                   "DELETE FROM edits WHERE undone OR id <= (SELECT max(id) FROM edits) - ?", "n",
                   EDITS_KEPT) &&
        store_exec(store, error, "INSERT INTO edits (what, old_text, new_text) VALUES (?, ?, ?)",
                   "sss", what, before, after);
    return store_end(store, ok, error);
}

static char *take_step(const Project *project, Store *store, bool redo, GError **error)
{
    const char *verb = redo ? "redo" : "undo";
    g_autoptr(Query) edit = store_query(
        store,
        redo ? "SELECT id, what, old_text, new_text FROM edits WHERE undone ORDER BY id"
             : "SELECT id, what, new_text, old_text FROM edits WHERE NOT undone ORDER BY id DESC",
        "");
    if (!query_next(edit)) {
        if (query_finish(edit, error))
            error_set(error, VIVO_ERROR_USAGE, "there is no edit to %s", verb);
        return NULL;
    }
    g_autofree char *what = g_strdup(query_text(edit, 1));
    g_autofree char *now = undo_snapshot(project);
    if (!g_str_equal(now, query_text(edit, 2))) {
        error_set(error, VIVO_ERROR_USAGE,
                  "cannot %s \"%s\": " CONFIG_FILE_NAME " was edited since; change it by hand",
                  verb, what);
        return NULL;
    }
    g_autofree char *wanted = g_strdup(query_text(edit, 3));
    int64_t id = query_int(edit, 0);
    g_clear_pointer(&edit, query_free);
    bool ok =
        store_exec(store, error, "UPDATE edits SET undone = ? WHERE id = ?", "ni", !redo, id) &&
        files_write(project_config_path(project), wanted, -1, error);
    return ok ? g_steal_pointer(&what) : NULL;
}

char *undo_step(const Project *project, bool redo, GError **error)
{
    g_autoptr(ConfigEdit) lock = config_edit_new(project_config_path(project), error);
    g_autoptr(Store) store = lock ? store_open(project_state_folder(project), error) : NULL;
    if (!store || !store_begin(store, error))
        return NULL;
    g_autofree char *what = take_step(project, store, redo, error);
    return store_end(store, what != NULL, error) ? g_steal_pointer(&what) : NULL;
}

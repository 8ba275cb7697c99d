#include "core/tagging/undo.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/project/config_edit.h"
#include "core/store/edits.h"
#include "core/tagging/own_points.h"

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
    return store && edits_add(store, what, before, after, error);
}

static char *take_step(const Project *project, Store *store, bool redo, GError **error)
{
    const char *verb = redo ? "redo" : "undo";
    g_autoptr(StoredEdit) edit = NULL;
    if (!edits_next(store, redo, &edit, error))
        return NULL;
    if (!edit) {
        error_set(error, VIVO_ERROR_USAGE, "there is no edit to %s", verb);
        return NULL;
    }
    const char *expected = redo ? edit->old_text : edit->new_text;
    const char *wanted = redo ? edit->new_text : edit->old_text;
    g_autofree char *now = undo_snapshot(project);
    /* A campaign's changes to its own points go back too, and it makes them again. */
    if (!g_str_equal(now, expected) && !own_points_alone_differ(now, expected)) {
        error_set(error, VIVO_ERROR_USAGE,
                  "cannot %s \"%s\": " CONFIG_FILE_NAME " was edited since; change it by hand",
                  verb, edit->what);
        return NULL;
    }
    if (!edits_set_undone(store, edit->id, !redo, error) ||
        !files_write_durably(project_config_path(project), wanted, -1, error))
        return NULL;
    return g_steal_pointer(&edit->what);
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

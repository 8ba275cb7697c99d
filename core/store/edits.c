#include "core/store/edits.h"

#include "core/store/query.h"

#define EDITS_KEPT 100

bool edits_add(Store *store, const char *what, const char *old_text, const char *new_text,
               GError **error)
{
    g_autoptr(Query) forget = query_new(
        store, "DELETE FROM edits WHERE undone OR id <= (SELECT max(id) FROM edits) - :kept");
    query_bind(forget, ":kept", EDITS_KEPT);
    g_autoptr(Query) insert = query_new(
        store, "INSERT INTO edits (what, old_text, new_text) VALUES (:what, :old_text, :new_text)");
    query_bind(insert, ":what", what);
    query_bind(insert, ":old_text", old_text);
    query_bind(insert, ":new_text", new_text);
    if (!store_begin(store, error))
        return false;
    return store_end(store, query_run(forget, error) && query_run(insert, error), error);
}

bool edits_next(Store *store, bool redo, StoredEdit **edit, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, redo ? "SELECT * FROM edits WHERE undone ORDER BY id"
                              : "SELECT * FROM edits WHERE NOT undone ORDER BY id DESC");
    *edit = NULL;
    if (query_next(query)) {
        *edit = g_new(StoredEdit, 1);
        **edit = (StoredEdit){
            .id = query_int(query, "id"),
            .what = g_strdup(query_text(query, "what")),
            .old_text = g_strdup(query_text(query, "old_text")),
            .new_text = g_strdup(query_text(query, "new_text")),
        };
    }
    return query_finish(query, error);
}

bool edits_set_undone(Store *store, int64_t id, bool undone, GError **error)
{
    g_autoptr(Query) query = query_new(store, "UPDATE edits SET undone = :undone WHERE id = :id");
    query_bind(query, ":undone", undone);
    query_bind(query, ":id", id);
    return query_run(query, error);
}

void stored_edit_free(StoredEdit *edit)
{
    if (!edit)
        return;
    g_free(edit->what);
    g_free(edit->old_text);
    g_free(edit->new_text);
    g_free(edit);
}

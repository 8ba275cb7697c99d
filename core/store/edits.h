/* vivo's own last edits of vivo.conf, for undoing and redoing them. */
#pragma once

#include "core/store/store.h"

typedef struct {
    int64_t id;
    char *what; /* "tag parse" */
    char *old_text;
    char *new_text;
} StoredEdit;

/* Forgets those that are undone, and the oldest. */
bool edits_add(Store *store, const char *what, const char *old_text, const char *new_text,
               GError **error);

/* `edit` gets the one to redo or to undo next, or NULL if there is none. */
bool edits_next(Store *store, bool redo, StoredEdit **edit, GError **error);

bool edits_set_undone(Store *store, int64_t id, bool undone, GError **error);

void stored_edit_free(StoredEdit *edit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredEdit, stored_edit_free)

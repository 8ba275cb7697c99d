/* Taking back vivo's own edits of vivo.conf. What was typed into the file by hand is never lost:
 * an edit is undone only while the file is exactly as that edit left it. */
#pragma once

#include "core/project/project.h"

/* The text of vivo.conf now, to pass to undo_record() after an edit. Empty if it is unreadable. */
char *undo_snapshot(const Project *project);

/* Remembers the change from `before` to the present text, if there is one, as `what`: "tag f". */
bool undo_record(const Project *project, const char *before, const char *what, GError **error);

/* Takes back the last edit, or with `redo` makes the last one that was taken back again. Returns
 * its `what`; a usage error if there is none, or if the file has been changed since. */
char *undo_step(const Project *project, bool redo, GError **error);

-- vivo's own last edits of vivo.conf, for `vivo undo`. Those that are undone come last.

CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    what TEXT NOT NULL,
    old_text BLOB NOT NULL,
    new_text BLOB NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);

-- How the last few programs numbered their functions and blocks: see renumbering.h.
CREATE TABLE programs (
    number INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    functions BLOB NOT NULL
);

-- Lists of blocks are sorted 32-bit indices into the program that `program` names.

CREATE TABLE points (
    name TEXT PRIMARY KEY,
    state TEXT NOT NULL DEFAULT 'waiting',
    message TEXT,
    engine TEXT,
    engine_reason TEXT,
    execs INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0,
    rate REAL NOT NULL DEFAULT 0,
    share REAL NOT NULL DEFAULT 0,
    contexts INTEGER NOT NULL DEFAULT 0,
    program INTEGER NOT NULL DEFAULT 0,
    host_blocks BLOB,
    blocks_covered INTEGER NOT NULL DEFAULT 0,
    blocks_reachable INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE seeds (
    id INTEGER PRIMARY KEY,
    point TEXT NOT NULL,
    hash INTEGER NOT NULL,
    origin TEXT NOT NULL,
    added REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400),
    call TEXT,
    draws INTEGER NOT NULL DEFAULT 0,
    program INTEGER NOT NULL DEFAULT 0,
    nanoseconds INTEGER NOT NULL DEFAULT 0,
    blocks BLOB,
    arguments BLOB NOT NULL,
    UNIQUE (point, hash)
);

CREATE TABLE progress (
    point TEXT NOT NULL,
    seconds REAL NOT NULL,
    execs INTEGER NOT NULL,
    blocks INTEGER NOT NULL
);
CREATE INDEX progress_by_point ON progress (point, seconds);

CREATE TABLE indirect_calls (
    program INTEGER NOT NULL,
    block INTEGER NOT NULL,
    function INTEGER NOT NULL,
    PRIMARY KEY (program, block, function)
) WITHOUT ROWID;

CREATE TABLE wishes (
    wish TEXT NOT NULL,
    point TEXT NOT NULL,
    PRIMARY KEY (wish, point)
) WITHOUT ROWID;

CREATE TABLE campaign (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    started INTEGER NOT NULL,
    message TEXT
);

-- The tables of the first release.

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

-- vivo's own last edits of vivo.conf, for `vivo undo`. Those that are undone come last.

CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    what TEXT NOT NULL,
    old_text BLOB NOT NULL,
    new_text BLOB NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);

-- States and classes are the numbers of FindingState and CrashClass.

-- The columns from `state` on follow from the verdict and the inputs, and are kept for listing.
CREATE TABLE findings (
    id TEXT PRIMARY KEY,
    count INTEGER NOT NULL DEFAULT 0,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    verdict INTEGER,
    verdict_build INTEGER NOT NULL DEFAULT 0,
    note TEXT,
    state INTEGER NOT NULL DEFAULT 0,
    marked INTEGER NOT NULL DEFAULT 0,
    point TEXT NOT NULL DEFAULT '',
    kind TEXT NOT NULL DEFAULT '',
    class INTEGER NOT NULL DEFAULT 0,
    function TEXT,
    file TEXT,
    line INTEGER NOT NULL DEFAULT 0,
    excluded_by TEXT,
    reproduced INTEGER NOT NULL DEFAULT 0,
    runs INTEGER NOT NULL DEFAULT 0,
    in_host INTEGER NOT NULL DEFAULT 0,
    after_return INTEGER NOT NULL DEFAULT 0,
    invented INTEGER NOT NULL DEFAULT 0,
    build INTEGER NOT NULL DEFAULT 0
);

-- `require` and `parameters` hold one item a line.
CREATE TABLE finding_inputs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding TEXT NOT NULL REFERENCES findings (id),
    point TEXT NOT NULL,
    function INTEGER NOT NULL,
    fuzz TEXT NOT NULL,
    require TEXT NOT NULL,
    parameters TEXT NOT NULL,
    until INTEGER NOT NULL,
    until_us INTEGER NOT NULL,
    timeout_us INTEGER NOT NULL,
    sanitizers TEXT NOT NULL,
    invented INTEGER NOT NULL,
    call TEXT NOT NULL,
    host TEXT NOT NULL,
    in_host INTEGER NOT NULL,
    after_return INTEGER NOT NULL,
    reproduced INTEGER NOT NULL,
    runs INTEGER NOT NULL,
    build INTEGER NOT NULL,
    gone INTEGER NOT NULL,
    excluded_by TEXT,
    rules INTEGER NOT NULL,
    minimized INTEGER NOT NULL,
    host_stack TEXT NOT NULL,
    report TEXT NOT NULL,
    host_arguments BLOB NOT NULL,
    arguments BLOB NOT NULL
);
CREATE INDEX finding_inputs_by_finding ON finding_inputs (finding);

-- A cache of replays at commits. `input`, `sources` and `recipe` are hashes of all that a verdict
-- depends on; `verdict` and `obstacle` are the numbers of Verdict and Obstacle.
CREATE TABLE commit_replays (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    input INTEGER NOT NULL,
    hash TEXT NOT NULL,
    sources TEXT NOT NULL,
    recipe INTEGER NOT NULL,
    verdict INTEGER NOT NULL,
    obstacle INTEGER NOT NULL,
    runs INTEGER NOT NULL,
    size INTEGER NOT NULL,
    reason TEXT NOT NULL,
    report TEXT,
    log TEXT NOT NULL,
    UNIQUE (input, hash, recipe)
);

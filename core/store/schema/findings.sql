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

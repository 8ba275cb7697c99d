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

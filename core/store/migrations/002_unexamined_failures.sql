-- Failures that a campaign has seen and has yet to run in a fresh host. `signature` is the
-- runtime's, and `outcome` the number of an Outcome.
CREATE TABLE unexamined_failures (
    point TEXT NOT NULL,
    signature INTEGER NOT NULL,
    outcome INTEGER NOT NULL,
    call TEXT NOT NULL,
    host TEXT NOT NULL,
    arguments BLOB NOT NULL,
    PRIMARY KEY (point, signature)
);

-- Executions that were cut short for being slow.
ALTER TABLE points ADD COLUMN slow_execs INTEGER NOT NULL DEFAULT 0;

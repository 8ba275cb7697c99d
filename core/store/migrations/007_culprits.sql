-- The last result of a bisect for a finding's introduction, and of one for its fix: see Culprit.
CREATE TABLE culprits (
    finding TEXT NOT NULL REFERENCES findings (id) ON DELETE CASCADE,
    fix INTEGER NOT NULL,
    result TEXT NOT NULL,
    candidates INTEGER NOT NULL,
    hash TEXT NOT NULL,
    subject TEXT NOT NULL,
    author TEXT NOT NULL,
    date TEXT NOT NULL,
    PRIMARY KEY (finding, fix)
);

-- The functions that the input ran at that commit, a line each: see CommitReplay.
ALTER TABLE commit_replays ADD COLUMN functions TEXT NOT NULL DEFAULT '';

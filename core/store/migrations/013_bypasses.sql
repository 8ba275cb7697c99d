-- Bypassed checks: see checksums.h. `number` is a check's index in `program`, and `stored` a
-- StoredSide.

CREATE TABLE checksums (
    program INTEGER NOT NULL,
    number INTEGER NOT NULL,
    point TEXT NOT NULL,
    stored INTEGER NOT NULL,
    mutants INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    repaired INTEGER NOT NULL,
    unrepaired INTEGER NOT NULL,
    PRIMARY KEY (program, number, point)
);

CREATE TABLE opened_blocks (
    seed INTEGER PRIMARY KEY REFERENCES seeds (id) ON DELETE CASCADE,
    program INTEGER NOT NULL,
    blocks BLOB NOT NULL,
    checks BLOB
);

-- The checks without which an input does not crash: their places, and see bypasses_save().
ALTER TABLE finding_inputs ADD COLUMN needs_bypass TEXT;
ALTER TABLE finding_inputs ADD COLUMN bypasses BLOB;
ALTER TABLE findings ADD COLUMN needs_bypass TEXT;

-- Ids that lead to another finding: those of findings that were joined to it, and those that its
-- other paths would have had alone. `report` tells which part an id follows when the finding is split.
CREATE TABLE finding_aliases (
    id TEXT PRIMARY KEY,
    finding TEXT NOT NULL REFERENCES findings (id) ON DELETE CASCADE,
    report TEXT NOT NULL
);
CREATE INDEX finding_aliases_by_finding ON finding_aliases (finding);

-- The user or an edit has settled which inputs belong to it.
ALTER TABLE findings ADD COLUMN regrouped INTEGER NOT NULL DEFAULT 0;

-- `leaning` is a Leaning, and `evidence` is NULL until the input has been judged.
ALTER TABLE finding_inputs ADD COLUMN leaning INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finding_inputs ADD COLUMN evidence TEXT;

-- No constraint excludes a proven finding any longer.
UPDATE findings SET state = 0, excluded_by = NULL WHERE state = 2 AND proven;

-- A FindingCategory. What is stored so far tells only these.
ALTER TABLE findings ADD COLUMN category INTEGER NOT NULL DEFAULT 20;
UPDATE findings SET category = CASE
    WHEN in_host THEN 50 WHEN invented THEN 60 WHEN proven THEN 10 WHEN class IN (6, 7) THEN 40
    ELSE 20 END;

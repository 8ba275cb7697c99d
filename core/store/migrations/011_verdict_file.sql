-- What vivo.verdicts held when it was last read: one row at most.
CREATE TABLE verdict_text (id INTEGER PRIMARY KEY, content BLOB);

-- The state is a verdict of that file's, which has this note.
ALTER TABLE findings ADD COLUMN listed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN listed_note TEXT;

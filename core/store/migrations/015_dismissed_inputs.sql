-- Whether vivo chose the input's point, and has found its own call to be wrong.
ALTER TABLE finding_inputs ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;

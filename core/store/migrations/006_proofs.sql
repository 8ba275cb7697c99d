-- What the unchanged host did with an input's bytes: see Proof. `proof` is a ProofState.

ALTER TABLE finding_inputs ADD COLUMN proof INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finding_inputs ADD COLUMN proof_target INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finding_inputs ADD COLUMN proof_text TEXT;
ALTER TABLE findings ADD COLUMN proven INTEGER NOT NULL DEFAULT 0;

-- Of an input point: the file that the host read, or '' for its standard input.
ALTER TABLE finding_inputs ADD COLUMN input_path TEXT;

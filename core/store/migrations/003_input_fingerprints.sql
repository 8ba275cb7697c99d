-- What it takes to tell a repair of the library from a change of the host: see Fingerprint. An input
-- from before has zeros until it crashes again.

ALTER TABLE finding_inputs ADD COLUMN command_hash INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finding_inputs ADD COLUMN host_hash INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finding_inputs ADD COLUMN library_hash INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finding_inputs ADD COLUMN crash_hash INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finding_inputs ADD COLUMN last_command_hash INTEGER NOT NULL DEFAULT 0;

ALTER TABLE finding_inputs ADD COLUMN untested TEXT;
ALTER TABLE findings ADD COLUMN untested TEXT;

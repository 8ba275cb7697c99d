-- The first system call before a crash that the sandbox refused or could not imitate.

ALTER TABLE finding_inputs ADD COLUMN inexact_call TEXT;
ALTER TABLE findings ADD COLUMN inexact_call TEXT;

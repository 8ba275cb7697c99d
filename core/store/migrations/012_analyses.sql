-- What running hosts has shown of an input, as JSON; see core/findings/analysis/experiments.h.
ALTER TABLE finding_inputs ADD COLUMN experiments TEXT;

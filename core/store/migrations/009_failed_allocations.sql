-- Where the allocation is made that must fail for a crash. An input has that in its report.

ALTER TABLE findings ADD COLUMN failed_allocation TEXT;

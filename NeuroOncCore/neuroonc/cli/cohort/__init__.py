"""`neuroonc cohort`: sources give patients, plans make cases of them, and workers run those."""

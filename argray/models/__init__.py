"""Running a transformer fast: token-budget batches and one backend for each kind of hardware."""

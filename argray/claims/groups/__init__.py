"""From an index's sentences to claims and their counters."""

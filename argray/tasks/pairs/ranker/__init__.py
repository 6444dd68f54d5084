"""The link model, which chooses from cheap signals, and the first release's ranker."""

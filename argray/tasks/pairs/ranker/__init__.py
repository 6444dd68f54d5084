"""The link model, which chooses from cheap features, and the first release's ranker."""

"""The models that need no training: a few weights on what a published NLI model says."""

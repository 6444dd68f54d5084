"""The models that need no training: linear heads on the frozen states of a small NLI cross-encoder."""

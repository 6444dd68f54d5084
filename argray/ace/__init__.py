"""Argument-context extraction: cut a context into blocks, embed them, keep the closest."""

"""A file for each command, which reads from top to bottom as its steps."""

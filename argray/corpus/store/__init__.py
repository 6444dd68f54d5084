"""A corpus in a folder: threads, shards and exports."""

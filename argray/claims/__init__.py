"""The corpus-wide index of sentences, the claims that recur in it, and search."""

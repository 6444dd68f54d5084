"""The index: what it keeps of a scored corpus, and how it is built."""

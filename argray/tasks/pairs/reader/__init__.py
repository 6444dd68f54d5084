"""The reader: one pass of a cross-encoder over an exchange gives each paragraph's target and stance."""

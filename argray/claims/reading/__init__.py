"""The two trained models that say whether a sentence is a claim, and whether two make the same one."""

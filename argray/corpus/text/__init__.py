"""Records to a message's own words: markup, quotes and sentences."""

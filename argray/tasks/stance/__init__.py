"""Whether a reply agrees with what it answers, disagrees, or takes no side."""

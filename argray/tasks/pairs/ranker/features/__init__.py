"""What the rankers read of two texts, each feature under its name."""

"""What the rankers read of two texts, each signal under its name."""

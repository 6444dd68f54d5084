"""Training and sweeps on Ray Train and Ray Tune."""

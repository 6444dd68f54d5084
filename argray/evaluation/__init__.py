"""What every benchmark shares: intervals, calibration, and noisy copies of its data."""

"""Cheap signals, the small networks over them, and their calibration."""

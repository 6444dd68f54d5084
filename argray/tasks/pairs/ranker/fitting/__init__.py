"""Fitting and calibrating the link model."""

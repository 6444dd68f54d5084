"""Checking a scored corpus against labels of a random sample of its links."""

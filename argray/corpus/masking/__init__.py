"""Hiding the names of people in messages."""

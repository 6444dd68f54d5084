"""Kept here, since a job that runs from an uploaded folder has no installed package to ask."""

VERSION = "0.1.0"

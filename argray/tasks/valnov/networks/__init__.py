"""The frozen and the trained parts of each method."""

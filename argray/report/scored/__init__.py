"""What the report of `score` finds in a scored folder."""

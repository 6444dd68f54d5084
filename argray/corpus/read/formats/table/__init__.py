"""The reader behind every format whose messages are rows or JSON objects with named fields."""

"""Self-contained HTML pages, one file each. `elements` has the tables and plots that they are made of."""

"""Ray: its start, its workers, the stage runner and the output folder."""

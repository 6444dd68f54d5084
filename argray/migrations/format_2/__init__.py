"""What the folders of format 2 lack."""

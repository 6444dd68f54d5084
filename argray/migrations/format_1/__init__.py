"""What the first release did otherwise, for the folders that it wrote."""

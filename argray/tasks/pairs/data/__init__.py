"""Mining, five-way and links files, noise and hard samples."""

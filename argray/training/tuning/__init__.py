"""What a sweep varies, and its record of what it has tried. No Ray here."""

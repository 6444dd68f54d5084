"""How the pair model is tested on each kind of data."""

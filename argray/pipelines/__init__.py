"""One file for each command. The only package that imports Ray."""

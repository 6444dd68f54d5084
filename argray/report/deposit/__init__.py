"""`--export deposit`: what of a study can go to a data archive."""

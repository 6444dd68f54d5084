"""One training on Ray Train: the driver's side, and each worker's."""

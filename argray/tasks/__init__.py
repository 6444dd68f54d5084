"""One folder for each task, with its data, network, loss and metrics."""

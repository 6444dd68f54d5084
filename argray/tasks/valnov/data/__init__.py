"""The shared task's files, and the training rows made from them."""

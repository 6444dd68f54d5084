"""A sweep on Ray Tune, each of whose trials is a training on Ray Train."""

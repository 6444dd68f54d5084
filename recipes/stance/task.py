"""How the first training of the built-in stance model departs from that of other stance models."""

from argray.tasks.stance.task import StanceTask


class WordsOnly(StanceTask):
    """The weak labels are too many to embed, and are there to teach the words."""

    learns_vectors = False

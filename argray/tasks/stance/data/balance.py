"""Keeping one forum's habits from ruling: debate forums mostly disagree, and advice forums mostly do not."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from argray.files import digest_value
from argray.tasks.stance.data.examples import Example


def evenly(examples: Sequence[Example], most: int | None) -> list[Example]:
    """Return at most this many, taken from each source and stance in turn. No seed moves them."""
    if most is None or len(examples) <= most:
        return list(examples)
    taken, turns = Counter[tuple[str, int]](), list[tuple[int, int, Example]]()
    for example in sorted(examples, key=lambda example: digest_value(example.question.texts)):
        taken[kind := (example.source, int(np.argmax(example.probabilities)))] += 1
        turns.append((taken[kind], len(turns), example))
    return [example for *_, example in sorted(turns)[:most]]

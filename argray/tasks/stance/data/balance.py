"""Keeping one forum's habits from ruling: debate forums mostly disagree, and advice forums mostly do not."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from argray.files import digest_value
from argray.tasks.stance.data.rows import Example


def evenly(examples: Sequence[Example], most: int | None) -> list[Example]:
    """Return at most this many, taken from each source and stance in turn. No seed moves them."""
    if most is None or len(examples) <= most:
        return list(examples)
    taken, turns = Counter[tuple[str, int]](), list[tuple[int, int, Example]]()
    for example in sorted(examples, key=lambda example: digest_value(example.question.texts)):
        taken[kind := (example.source, int(np.argmax(example.probabilities)))] += 1
        turns.append((taken[kind], len(turns), example))
    return [example for *_, example in sorted(turns)[:most]]


def log_priors(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """Return the logarithm of each stance's share in each source.

    Training adds it to the logits, so that the network need not learn it from a source's topics.
    """
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.ones(3))
    for example in examples:
        totals[example.source] += example.probabilities
    return {source: np.log(total / total.sum()).astype(np.float32) for source, total in totals.items()}

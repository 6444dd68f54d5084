"""Keeping one forum's habits from ruling: debate forums mostly disagree, and advice forums mostly do not."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from argray.files import digest_value
from argray.tasks.stance.data.rows import Lesson


def evenly(lessons: Sequence[Lesson], most: int | None) -> list[Lesson]:
    """Return at most this many, taken from each source and stance in turn. No seed moves them."""
    if most is None or len(lessons) <= most:
        return list(lessons)
    taken, turns = Counter[tuple[str, int]](), list[tuple[int, int, Lesson]]()
    for lesson in sorted(lessons, key=lambda lesson: digest_value(lesson.question.texts)):
        taken[kind := (lesson.source, int(np.argmax(lesson.chances)))] += 1
        turns.append((taken[kind], len(turns), lesson))
    return [lesson for *_, lesson in sorted(turns)[:most]]


def leanings(lessons: Sequence[Lesson]) -> dict[str, np.ndarray]:
    """Return the logarithm of each stance's share in each source.

    Training adds it to the logits, so that the network need not learn it from a source's topics.
    """
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.ones(3))
    for lesson in lessons:
        totals[lesson.source] += lesson.chances
    return {source: np.log(total / total.sum()).astype(np.float32) for source, total in totals.items()}

"""Training examples, and the synthetic examples and weights that correct the class shift.

In the shared task, invalid but novel conclusions are 2% of train and 22% of dev.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from argray.tasks.valnov.data.reading import Argument, Row
from argray.tasks.valnov.metrics import joint_class

_AUXILIARY = re.compile(r"\b(is|are|will|should|can|would)\b(?! not|['’])")
_NEGATION = re.compile(r"\b(not|no|never|cannot)\b|n['’]t", re.IGNORECASE)


@dataclass(frozen=True)
class Example:
    arguments: Sequence[Argument]
    inputs: Sequence[np.ndarray]
    """These are the frozen layers' outputs for each argument, if the model has frozen layers."""
    row: Row | None = None
    aspect: int | None = None
    """The paper's method trains on one aspect at a time."""


def _by_premise(rows: Sequence[Row]) -> dict[tuple[str, str], list[Row]]:
    """Group the rows that have a single conclusion by their topic and premise."""
    groups = defaultdict(list)
    for row in rows:
        if not row.compares:
            groups[row.group, row.arguments[0].premise].append(row)
    return groups


def synthetic_rows(rows: Sequence[Row], weight: float) -> Iterator[Row]:
    """Yield two invalid conclusions for each premise: another premise's (novel), and its own negated.

    The choices depend on the premise and not on the seed, so that all seeds share one cache.
    """
    groups = _by_premise(rows)
    valid = {
        key: {row.arguments[0].conclusion for row in some if row.labels[0] == 1}
        for key, some in groups.items()
    }
    of_topic: dict[str, set[str]] = defaultdict(set)
    for (topic, _), conclusions in valid.items():
        of_topic[topic] |= conclusions
    for (topic, premise), some in groups.items():
        generator = random.Random(premise)
        own = {row.arguments[0].conclusion for row in some}
        plain = [
            text for text in valid[topic, premise] if _AUXILIARY.search(text) and not _NEGATION.search(text)
        ]
        negated = {_AUXILIARY.sub(r"\1 not", text, count=1) for text in plain}
        for candidates, labels in ((of_topic[topic] - own, (-1, 1)), (negated - own, (-1, -1))):
            if candidates:
                chosen = generator.choice(sorted(candidates))
                yield replace(some[0], conclusions=(chosen,), labels=labels, weights=(weight, weight))


def weighted(rows: Sequence[Row], balance: float, total: float) -> list[Row]:
    """Reweight one task's rows to even out the classes, so that each aspect's weights add up to `total`."""
    if not rows:
        return []
    labels, weights = np.array([row.labels for row in rows]), np.array([row.weights for row in rows])
    if not rows[0].compares:
        weights *= labels != 0
        clear, classes = (labels != 0).all(1), joint_class(labels)
        sizes = np.bincount(classes[clear], weights[clear].mean(1), minlength=4)
        weights[clear] *= ((sizes.mean() / sizes[classes[clear]]) ** balance)[:, None]
    weights *= total / weights.sum(0).clip(min=1e-9)
    return [replace(row, weights=tuple(pair)) for row, pair in zip(rows, weights.tolist(), strict=True)]

"""From scores to labels, and choosing on dev data where the lines lie.

A score is a logit, with one column for validity and one for novelty.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.metrics import joint_class

_BLUR = 0.2
"""In standard deviations of the scores. On 200 rows, the peak of an unblurred F1 is mostly luck."""


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    """Not SciPy's `expit`, since every command would then have to import SciPy."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


@dataclass(frozen=True)
class Decisions:
    thresholds: list[float]
    margins: list[float]
    """Two conclusions whose scores differ by no more than this tie."""

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Shifted so that one half is the threshold."""
        return _sigmoid(scores.astype(np.float64) - self.thresholds)

    def labels(self, scores: np.ndarray) -> np.ndarray:
        return np.where(self.probabilities(scores) > 0.5, 1, -1)

    def preferences(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """-1 for the first, 0 for a tie, 1 for the second. Swapping the two can only flip the sign."""
        difference = second - first
        return (np.sign(difference) * (np.abs(difference) > self.margins)).astype(int)


class Scorer(Protocol):
    """An opened model, trained or built in."""

    decisions: Decisions

    def scores(self, arguments: Sequence[Argument], remember: bool = False) -> np.ndarray: ...


def _lines(values: np.ndarray, tail: float) -> np.ndarray:
    """The lines worth trying: each leaves at least `tail` of the values on either side."""
    return np.linspace(np.quantile(values, tail), np.quantile(values, 1 - tail), 41)


def _above(values: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Softly, with a row for each line."""
    return _sigmoid((values - lines[:, None]) / (_BLUR * values.std() + 1e-9))


def fit_thresholds(scores: np.ndarray, labels: np.ndarray) -> list[float]:
    """The pair with the best joint macro-F1. An aspect of which dev has only one class keeps 0."""
    clear = (labels != 0).all(1)
    scores, labels = scores[clear], labels[clear]
    if not clear.any():
        return [0.0, 0.0]
    lines = [
        _lines(each, 0.05) if len(set(true)) == 2 else np.zeros(1)
        for each, true in zip(scores.T, labels.T, strict=True)
    ]
    valid, novel = (_above(each, tried) for each, tried in zip(scores.T, lines, strict=True))
    sides = [(one, other) for one in (1 - valid, valid) for other in (1 - novel, novel)]
    total = np.zeros((len(valid), len(novel)))
    for number, (one, other) in enumerate(sides):
        true = joint_class(labels) == number
        total += 2 * ((one * true) @ other.T) / (one @ other.T + true.sum() + 1e-9)
    best = np.unravel_index(total.argmax(), total.shape)
    return [float(tried[place]) for tried, place in zip(lines, best, strict=True)]


def fit_margin(differences: np.ndarray, labels: np.ndarray) -> float:
    """The margin with the best three-class macro-F1 for one aspect, each pair counted in both orders."""
    sizes, tied = np.abs(differences), labels == 0
    lines = _lines(sizes, 0.2)
    apart = _above(sizes, lines)
    right = ~tied & (np.sign(differences) == labels)
    of_each_side = 2 * (apart @ right) / (apart.sum(1) + (~tied).sum() + 1e-9)
    of_ties = 2 * ((1 - apart) @ tied) / ((1 - apart).sum(1) + tied.sum() + 1e-9)
    return float(lines[(2 * of_each_side + of_ties).argmax()])


def unlabelled_margins(scores: np.ndarray, premises: list[str]) -> list[float]:
    """For want of task B data: nearly half of the pairs with one premise tie, as in the shared task."""
    places: dict[str, list[int]] = {}
    for place, premise in enumerate(premises):
        places.setdefault(premise, []).append(place)
    groups = [group for group in places.values() if len(group) > 1] or [list(range(len(premises)))]
    pairs = [
        (one, other)
        for group in groups
        for start, one in enumerate(group)
        for other in group[start + 1 : start + 20]
    ]
    if not pairs:
        return [0.0, 0.0]
    first, second = np.array(pairs).T
    return np.quantile(np.abs(scores[first] - scores[second]), 0.45, axis=0).tolist()

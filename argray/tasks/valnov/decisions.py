"""From scores to labels, and choosing on dev data the thresholds.

A score is a logit, with one column for validity and one for novelty.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit

from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.metrics import joint_class

_BLUR = 0.2
"""Cut-offs are softened by this many standard deviations. On 200 rows, a hard F1's peak is mostly luck."""


@dataclass(frozen=True)
class Decisions:
    thresholds: list[float]
    margins: list[float]
    """Two conclusions whose scores differ by no more than this tie."""

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Turn logits into probabilities, shifted so that one half is the threshold."""
        return expit(scores.astype(np.float64) - self.thresholds)

    def labels(self, scores: np.ndarray) -> np.ndarray:
        """Turn logits into the labels 1 (yes) and -1 (no)."""
        return np.where(self.probabilities(scores) > 0.5, 1, -1)

    def preferences(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return -1 where the first wins, 0 for a tie and 1 where the second wins."""
        difference = second - first
        return (np.sign(difference) * (np.abs(difference) > self.margins)).astype(int)


class Scorer(Protocol):
    """An opened model, trained or built in."""

    decisions: Decisions

    def scores(self, arguments: Sequence[Argument], remember: bool = False) -> np.ndarray: ...


def _cutoffs(values: np.ndarray, tail: float) -> np.ndarray:
    """Return evenly spaced cut-offs that leave at least `tail` of the values on either side."""
    return np.linspace(np.quantile(values, tail), np.quantile(values, 1 - tail), 41)


def _above(values: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """Return a soft indicator of each value being above each cut-off, with a row for each cut-off."""
    return expit((values - cutoffs[:, None]) / (_BLUR * values.std() + 1e-9))


def fit_thresholds(scores: np.ndarray, labels: np.ndarray) -> list[float]:
    """Find the thresholds with the best joint macro-F1. An aspect with only one class keeps 0."""
    clear = (labels != 0).all(1)
    scores, labels = scores[clear], labels[clear]
    if not clear.any():
        return [0.0, 0.0]
    cutoffs = [
        _cutoffs(column, 0.05) if len(set(true)) == 2 else np.zeros(1)
        for column, true in zip(scores.T, labels.T, strict=True)
    ]
    valid, novel = (_above(column, tried) for column, tried in zip(scores.T, cutoffs, strict=True))
    sides = [(one, other) for one in (1 - valid, valid) for other in (1 - novel, novel)]
    total = np.zeros((len(valid), len(novel)))
    for number, (one, other) in enumerate(sides):
        true = joint_class(labels) == number
        total += 2 * ((one * true) @ other.T) / (one @ other.T + true.sum() + 1e-9)
    best = np.unravel_index(total.argmax(), total.shape)
    return [float(tried[place]) for tried, place in zip(cutoffs, best, strict=True)]


def fit_margin(differences: np.ndarray, labels: np.ndarray) -> float:
    """Find one aspect's margin with the best three-class macro-F1, counting each pair in both orders."""
    sizes, tied = np.abs(differences), labels == 0
    cutoffs = _cutoffs(sizes, 0.2)
    apart = _above(sizes, cutoffs)
    right = ~tied & (np.sign(differences) == labels)
    of_each_side = 2 * (apart @ right) / (apart.sum(1) + (~tied).sum() + 1e-9)
    of_ties = 2 * ((1 - apart) @ tied) / ((1 - apart).sum(1) + tied.sum() + 1e-9)
    return float(cutoffs[(2 * of_each_side + of_ties).argmax()])


def unlabelled_margins(scores: np.ndarray, premises: list[str]) -> list[float]:
    """Choose margins without task B data, so that 45% of one premise's pairs tie, as in the shared task."""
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

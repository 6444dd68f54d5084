"""Shares corrected by prediction-powered inference, with 95% intervals that respect threads.

A share is the model's mean over the whole corpus, less its mean error on the labelled links. Shapes are in
the names: L labelled links, T threads, K classes.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

_UNSEEN_ERRORS = 3
"""A model with no error on a few labels is not perfect: by the rule of three, it might have made these."""


class LabelledSample(NamedTuple):
    truth_LK: np.ndarray
    predicted_LK: np.ndarray
    thread_L: np.ndarray
    weight_L: np.ndarray
    """How many links of the corpus each labelled link stands for."""

    def where(self, chosen_L: np.ndarray) -> Self:
        """Return the part of the sample that the mask selects."""
        return type(self)(*(array[chosen_L] for array in self))


class ThreadTotals(NamedTuple):
    """Each thread's sum of predictions and its number of links, labelled or not."""

    predicted_TK: np.ndarray
    links_T: np.ndarray

    @classmethod
    def of(
        cls, predicted: np.ndarray, thread: np.ndarray, threads: int, weight: np.ndarray | None = None
    ) -> Self:
        """Sum the predictions and count the links of each thread. With no `weight`, each link counts once."""
        weighted = predicted if weight is None else predicted * weight[:, None]
        sums = [np.bincount(thread, column, threads) for column in weighted.T]
        return cls(np.stack(sums, 1), np.bincount(thread, weight, threads))

    def without(self, part: Self) -> Self:
        """Subtract a part's totals from these."""
        return type(self)(self.predicted_TK - part.predicted_TK, self.links_T - part.links_T)


class Shares(NamedTuple):
    value_K: np.ndarray
    low_K: np.ndarray
    high_K: np.ndarray

    @property
    def width_K(self) -> np.ndarray:
        """Return the width of each class's interval."""
        return self.high_K - self.low_K

    def named(self, names: Sequence[str]) -> dict[str, dict[str, float]]:
        """Return each class's `value`, `low` and `high`, as `metrics.json` has them."""
        return {
            name: dict(zip(("value", "low", "high"), bounds, strict=True))
            for name, bounds in zip(names, np.transpose(self).tolist(), strict=True)
        }

    def less(self, other: Self) -> Self:
        """Subtract other shares, with Newcombe's interval. Shared threads tend to make it too wide."""
        value = self.value_K - other.value_K
        down = np.hypot(self.value_K - self.low_K, other.high_K - other.value_K)
        up = np.hypot(self.high_K - self.value_K, other.value_K - other.low_K)
        return type(self)(value, value - down, value + up)


def _centred(values_LK: np.ndarray, weight_L: np.ndarray) -> np.ndarray:
    return values_LK - weight_L @ values_LK / weight_L.sum()


def power_tuning_weight(labelled: LabelledSample) -> float:
    """Return the predictions' weight of least variance. One for all classes keeps the shares' sum at 1."""
    truth, predicted = (_centred(values, labelled.weight_L) for values in labelled[:2])
    spread = (labelled.weight_L @ predicted**2).sum()
    return float(np.clip((labelled.weight_L @ (truth * predicted)).sum() / spread, 0, 1)) if spread else 0.0


def _jackknife(labelled: LabelledSample, totals: ThreadTotals, trust: float) -> np.ndarray:
    """Estimate the shares' variance by leaving out each thread in turn, with its links and labels."""
    truth, predicted, thread, weight = labelled
    threads, there = len(totals.links_T), totals.links_T > 0
    errors = ThreadTotals.of(weight[:, None] * (truth - trust * predicted), thread, threads).predicted_TK
    weights = np.bincount(thread, weight, threads)

    def mean_of_others(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return (sums.sum(0) - sums[there]) / (counts.sum() - counts[there])[:, None]

    estimates = trust * mean_of_others(*totals) + mean_of_others(errors, weights)
    return (there.sum() - 1) * estimates.var(0)


def _wilson(value_K: np.ndarray, size_K: np.ndarray, freedom: float) -> Shares:
    """Return the shares with their 95% Wilson intervals."""
    pull = stdtrit(freedom, 0.975) ** 2 / size_K
    middle = (value_K + pull / 2) / (1 + pull)
    half = np.sqrt(pull * value_K * (1 - value_K) + pull**2 / 4) / (1 + pull)
    return Shares(value_K, np.clip(middle - half, 0, value_K), np.clip(middle + half, value_K, 1))


def estimate(labelled: LabelledSample, totals: ThreadTotals, trust: float = 0.0) -> Shares:
    """Estimate the shares with intervals. `trust` is the model's weight: at 0, only labels count.

    An interval is Wilson's, for the number of independent labels that would be as precise as these.
    Where all links are in one thread, they are taken to be independent.
    """
    truth, predicted, thread, weight = labelled
    part_L, links = weight / weight.sum(), totals.links_T.sum()
    value = trust * totals.predicted_TK.sum(0) / links + part_L @ (truth - trust * predicted)
    value = np.clip(value, 0, 1)
    if trust:  # a rare class may have been corrected to less than nothing
        value /= value.sum()
    lone = np.count_nonzero(totals.links_T) == 1
    unit_parts = part_L if lone else np.bincount(thread, part_L)
    if np.count_nonzero(unit_parts) < 2:
        return Shares(value, np.zeros_like(value), np.ones_like(value))

    size = 1 / (part_L @ part_L)
    alone, left = (
        part_L**2 @ _centred(values, weight) ** 2 * size / (size - 1)
        for values in (truth, truth - trust * predicted)
    )
    unclustered = left + (alone - left) * size / links
    floor = _UNSEEN_ERRORS / size**2
    of_threads = 0 if lone else np.maximum(0, _jackknife(labelled, totals, trust) - unclustered)
    shrunk = (size * value + 1) / (size + 2)
    effective = 1 / ((unclustered + floor) / (alone + floor) / size + of_threads / (shrunk * (1 - shrunk)))
    # A few large threads tell no more of the spread than a few would, however many small ones there are.
    return _wilson(value, effective, max(1, 1 / float(unit_parts @ unit_parts) - 1))


def corrected(labelled: LabelledSample, totals: ThreadTotals, trust: float) -> tuple[Shares, Shares]:
    """Return the corrected shares and those of the labels alone. A model that does not help is ignored."""
    helped, alone = estimate(labelled, totals, trust), estimate(labelled, totals)
    if helped.width_K.sum() >= alone.width_K.sum():
        return alone, alone
    # Where the model helps on the whole, one class that comes out wider is noise in the estimated widths.
    value, cut = helped.value_K, np.minimum(1, alone.width_K / helped.width_K)
    return Shares(value, *(value + cut * (end - value) for end in helped[1:])), alone

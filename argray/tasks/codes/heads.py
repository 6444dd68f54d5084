"""The trained heads: a linear layer with a column for each answer, and how an answer is chosen."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from argray.codebook import Codebook

BLANK = -1
HEADS_FILE = "heads.safetensors"
_PULL = 2.0
"""Towards no correction, in rows of dev data, so that a few rows cannot wreck the calibration."""
_NEVER = -1e4


def columns_of(codes: Codebook) -> list[slice]:
    """Return the columns of each code's answers."""
    ends = accumulate((len(code.answers) for code in codes.values()), initial=0)
    return [slice(*span) for span in pairwise(ends)]


def _platt(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the factor and the bias under which one code's labels are likeliest."""
    from scipy.optimize import minimize  # slow to import, and scoring fits nothing

    centre, start = logits.mean(0), np.eye(1 + logits.shape[1])[0]

    def cost(numbers: np.ndarray) -> float:
        said = log_softmax(numbers[0] * (logits - centre) + centre + numbers[1:], 1)
        return _PULL * np.square(numbers - start).sum() - said[np.arange(len(labels)), labels].sum()

    factor, *bias = minimize(cost, start, bounds=[(0.1, 10)] + [(None, None)] * len(centre)).x
    return factor, bias + (1 - factor) * centre


def _offsets(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return what to add to each answer's logit, for it to be chosen in its share of these rows."""
    offsets = np.where(shares > 0, 0.0, _NEVER)
    for answer in np.tile(np.flatnonzero((shares > 0) & (shares < 1)), 10):
        lags = np.delete(logits + offsets, answer, 1).max(1) - logits[:, answer]
        offsets[answer] = np.quantile(lags, shares[answer])
    return offsets


class Calibration(NamedTuple):
    """Each answer's factor and bias give probabilities, and its offset decides when it is chosen.

    The likeliest answer would seldom be a rare one. So each is chosen as often as it was labelled.
    """

    factors: np.ndarray
    biases: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fitted(
        cls, codes: Codebook, logits: np.ndarray, labels: np.ndarray, shares: np.ndarray
    ) -> "Calibration":
        """Fit to held-out rows. `labels` has a column for each code, and the others one for each answer."""
        factors, biases, offsets = np.ones_like(shares), np.zeros_like(shares), np.zeros_like(shares)
        for own, truth in zip(columns_of(codes), labels.T, strict=True):
            known = truth != BLANK
            if known.any():
                factors[own], biases[own] = _platt(logits[known, own], truth[known])
            calibrated = logits[:, own] * factors[own] + biases[own]
            offsets[own] = _offsets(calibrated[known] if known.any() else calibrated, shares[own])
        return cls(factors, biases, offsets)

    def __call__(self, codes: Codebook, logits: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield for each code the number of each row's answer, and that answer's probability."""
        calibrated = logits * self.factors + self.biases
        for own in columns_of(codes):
            chosen = (calibrated[:, own] + self.offsets[own]).argmax(1)
            yield chosen, softmax(calibrated[:, own], 1)[np.arange(len(chosen)), chosen]

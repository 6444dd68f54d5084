"""Fitting the calibration to dev data."""

import numpy as np
from scipy.optimize import minimize

from argray.tasks.stance.classifier import Calibration

_PULL = 4.0
"""Towards no correction, in rows of dev data, so that a small dev set cannot wreck the calibration."""


def calibrated(light: np.ndarray, reader: np.ndarray | None, probabilities: np.ndarray) -> Calibration:
    """Return the networks' weights and the stances' bias under which these labels are likeliest."""
    start = np.array([1.0, 0, 0, 0, 0] if reader is None else [0.25, 0.85, 0, 0, 0])

    def of(numbers: np.ndarray) -> Calibration:
        first, second, *bias = numbers.tolist()
        return Calibration(first, second, bias)

    def cost(numbers: np.ndarray) -> float:
        said = of(numbers)(light, 0.0 if reader is None else reader)
        return _PULL * ((numbers - start) ** 2).sum() - (probabilities * np.log(said)).sum()

    return of(minimize(cost, start, bounds=[(0, None)] * 2 + [(None, None)] * 3).x)

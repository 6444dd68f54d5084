"""A network of one hidden layer, over a row of signals."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np


class Perceptron(NamedTuple):
    """One hidden layer beside a linear path, on standardised signals."""

    centre: np.ndarray
    scale: np.ndarray
    linear: np.ndarray
    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    bias: np.ndarray

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], name: str) -> Self:
        return cls(*(arrays[f"{name}.{part}"] for part in cls._fields))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        rows = (values.reshape(-1, values.shape[-1]) - self.centre) / self.scale
        scores = rows @ self.linear + np.maximum(rows @ self.inner + self.inner_bias, 0) @ self.outer
        return (scores + self.bias).reshape(values.shape[:-1])

"""The stored weights of a `PerceptronNetwork`, which give a score to each row of features."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from argray.models.graphs import run_graph

GRAPH = Path(__file__).with_suffix(".onnx")


class Perceptron(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray
    linear: np.ndarray
    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    bias: np.ndarray

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], name: str) -> Self:
        """Pick the weights of the perceptron of this name out of a file's arrays."""
        return cls(*(arrays[f"{name}.{part}"] for part in cls._fields))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        rows = features.reshape(-1, features.shape[-1]).astype(np.float32, copy=False)
        return run_graph(GRAPH, self._asdict(), {"features": rows})[0].reshape(features.shape[:-1])

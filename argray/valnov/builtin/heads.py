"""The built-in heads: a logistic regression from the signals to the four joint classes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import logsumexp

from argray.files import FORMAT_VERSION, cache_folder
from argray.inference.settings import InferenceSettings
from argray.valnov.builtin.signals import NAMES, Signals
from argray.valnov.data.reading import Argument
from argray.valnov.decisions import Decisions


@dataclass(frozen=True)
class Heads:
    encoder: str
    weights: dict[str, list[float]]
    """For each signal by name, one for each of `metrics.JOINT_CLASSES`."""
    bias: list[float]
    margins: list[float]

    @classmethod
    def load(cls, file: Path) -> Self:
        stored = json.loads(file.read_bytes())
        del stored["format_version"]
        return cls(**stored)

    def save(self, file: Path) -> None:
        file.write_text(json.dumps({"format_version": FORMAT_VERSION} | asdict(self), indent=2) + "\n")

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        """Logits of validity and novelty, each summed over the other's two answers."""
        read = signals[:, [NAMES.index(name) for name in self.weights]]
        joint = (read @ np.array(list(self.weights.values())) + self.bias).reshape(-1, 2, 2)
        return np.hstack([np.diff(logsumexp(joint, axis=other)) for other in (2, 1)])


class BuiltinAssessor:
    def __init__(self, heads: Heads, runtime: InferenceSettings) -> None:
        self.heads, self.signals = heads, Signals(heads.encoder, runtime)
        self.decisions = Decisions([0.0, 0.0], heads.margins)

    def scores(self, arguments: Sequence[Argument], remember: bool = False) -> np.ndarray:
        """Logits of validity and novelty. `remember` uses the disk cache of the NLI model's outputs."""
        cache = cache_folder() / "valnov" if remember else None
        return self.heads(self.signals([argument.tidied() for argument in arguments], cache))

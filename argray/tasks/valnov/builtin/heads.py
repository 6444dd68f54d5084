"""The built-in heads: a logistic regression for validity, and one for novelty."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from argray.files import FORMAT_VERSION, cache_folder
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.builtin.features import FEATURES, BuiltinFeatures
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.decisions import Decisions


@dataclass(frozen=True)
class Heads:
    """Each list has a number for validity and one for novelty."""

    encoder: str
    weights: dict[str, list[float]]
    """Each feature has its weights under its name."""
    bias: list[float]
    margins: list[float]

    @classmethod
    def load(cls, file: Path) -> Self:
        stored = json.loads(file.read_bytes())
        del stored["format_version"]
        return cls(**stored)

    def save(self, file: Path) -> None:
        file.write_text(json.dumps({"format_version": FORMAT_VERSION} | asdict(self), indent=2) + "\n")

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ [self.weights[name] for name in FEATURES] + self.bias


class BuiltinValnovClassifier:
    def __init__(self, heads: Heads, runtime: InferenceSettings) -> None:
        self.heads, self.features = heads, BuiltinFeatures(heads.encoder, runtime)
        self.decisions = Decisions([0.0, 0.0], heads.margins)

    def scores(self, arguments: Sequence[Argument], remember: bool = False) -> np.ndarray:
        """Return logits of validity and novelty. `remember` caches the NLI model's outputs on disk."""
        cache = cache_folder() / "valnov" if remember else None
        return self.heads(self.features([argument.tidied() for argument in arguments], cache))

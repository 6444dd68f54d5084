"""Sentence vectors of unit length."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from argray.ace.settings import EmbedderSettings
from argray.inference.encoder import Encoder
from argray.inference.settings import InferenceSettings

MAX_TOKENS = 256


def pooling_of(settings: EmbedderSettings) -> Literal["mean", "pooler", "cls"]:
    if settings.pooling != "auto":
        return settings.pooling
    name = settings.embedder.lower()
    if "simcse" not in name:
        return "mean"
    return "cls" if "unsup" in name else "pooler"  # unsupervised SimCSE uses its pooler in training only


class Embedder:
    def __init__(self, settings: EmbedderSettings, runtime: InferenceSettings) -> None:
        self.encoder = Encoder(settings.embedder, pooling_of(settings), runtime, MAX_TOKENS)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        vectors = self.encoder(texts)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

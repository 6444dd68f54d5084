"""Sentence vectors of unit length."""

import functools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from argray.ace.settings import EmbedderSettings
from argray.inference.encoder import Encoder
from argray.inference.settings import InferenceSettings
from argray.inference.tokens import Vocabulary

MAX_TOKENS = 256


def pooling_of(settings: EmbedderSettings) -> Literal["mean", "pooler", "cls"]:
    if settings.pooling != "auto":
        return settings.pooling
    name = settings.embedder.lower()
    if "simcse" not in name:
        return "mean"
    return "cls" if "unsup" in name else "pooler"  # unsupervised SimCSE uses its pooler in training only


class Embedder:
    """The model is opened at first use. Until then this is small enough to send to a worker."""

    def __init__(self, settings: EmbedderSettings, runtime: InferenceSettings) -> None:
        self.settings, self.runtime = settings, runtime

    @functools.cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.settings.embedder, pooling_of(self.settings), self.runtime, MAX_TOKENS)

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return self.encoder.vocabulary

    @functools.cached_property
    def on_gpu(self) -> bool:
        return self.encoder.settings.device == "cuda"

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        vectors = self.encoder(texts)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    def in_groups(self, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """The vectors of each group, such as one message's sentences. All groups share batches."""
        vectors = self([text for group in groups for text in group])
        return np.split(vectors, np.cumsum([len(group) for group in groups], dtype=int))[:-1]


class IsolatingEmbedder(Embedder):
    """In int8 a vector depends a little on its batch-mates. Here groups never share a batch."""

    def __init__(self, settings: EmbedderSettings, runtime: InferenceSettings) -> None:
        super().__init__(settings, runtime)
        self._group = functools.lru_cache(maxsize=2048)(self.__call__)

    def in_groups(self, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
        return [self._group(tuple(group)) for group in groups]

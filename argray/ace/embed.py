"""Sentence vectors of unit length."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from argray.ace.settings import DEFAULT_EMBEDDER, EmbedderSettings
from argray.errors import UserError
from argray.files import digest_value
from argray.models.checkpoint import find_embedder, fingerprint, load_pretrained
from argray.models.encoder import Encoder
from argray.models.pooling import MODULES, EmbeddingRecipe, Pooling, copy_recipe, declared_recipe
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer
from argray.models.weights import load_arrays


def pooling_of(settings: EmbedderSettings) -> str:
    """Return the pooling to use, which is `auto` only where the checkpoint declares its own."""
    if settings.pooling != "auto" or (find_embedder(settings.embedder) / MODULES).is_file():
        return settings.pooling
    name = settings.embedder.lower()
    if "simcse" not in name:  # SimCSE declares nothing, and is known by its name
        return "mean"
    return "cls" if "unsup" in name else "pooler"  # unsupervised SimCSE uses its pooler in training only


def _recipe(settings: EmbedderSettings) -> EmbeddingRecipe:
    """Return how the embedder pools its tokens into one vector."""
    mode = pooling_of(settings)
    return (
        declared_recipe(find_embedder(settings.embedder))
        if mode == "auto"
        else EmbeddingRecipe(Pooling((mode,)))
    )


def embedder_fingerprint(settings: EmbedderSettings) -> str:
    """Hash the checkpoint, with whatever pooling it declares beyond the mean of its tokens."""
    try:
        weights = fingerprint(settings.embedder)
    except UserError as error:
        if settings.embedder == DEFAULT_EMBEDDER or Path(settings.embedder).is_absolute():
            raise
        raise UserError(
            f"{str(error).rstrip('.')}. --embedder names another, such as {DEFAULT_EMBEDDER}."
        ) from None
    recipe = _recipe(settings)
    if pooling_of(settings) != "auto" or recipe == EmbeddingRecipe(Pooling(("mean",)), recipe.max_tokens):
        return weights
    return digest_value([weights, recipe.pooling.name, *recipe[1:]])


def save_embedder(settings: EmbedderSettings, folder: Path) -> str:
    """Copy the embedder into the folder, and return the `pooling` that the copy must be opened with."""
    checkpoint, pooling = find_embedder(settings.embedder), pooling_of(settings)
    for loader in ("AutoModel", "AutoTokenizer"):
        load_pretrained(loader, checkpoint).save_pretrained(folder)
    if pooling == "auto":
        copy_recipe(checkpoint, folder)
    return pooling


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


class Embedder:
    """The model is opened at first use. Until then this is small enough to send to a worker.

    `projection` holds a linear map, which takes the model's vectors into another embedder's space.
    """

    def __init__(
        self, settings: EmbedderSettings, runtime: InferenceSettings, projection: Path | None = None
    ) -> None:
        self.settings, self.runtime, self.projection = settings, runtime, projection

    @functools.cached_property
    def _map(self) -> dict[str, np.ndarray]:
        """Load the linear projection of the vectors, if there is one."""
        return load_arrays(self.projection) if self.projection else {}

    @functools.cached_property
    def recipe(self) -> EmbeddingRecipe:
        """Return how the embedder pools its tokens into one vector."""
        return _recipe(self.settings)

    @functools.cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.settings.embedder, self.recipe.pooling, self.runtime, self.recipe.max_tokens)

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return self.encoder.tokenizer

    @functools.cached_property
    def on_gpu(self) -> bool:
        return self.encoder.settings.device == "cuda"

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        prompted = [self.recipe.prompt + text for text in texts]
        vectors = self.encoder([text.lower() for text in prompted] if self.recipe.lower_case else prompted)
        vectors = unit(vectors[:, : self.recipe.width])
        return unit(vectors @ self._map["weight"] + self._map["bias"]) if self._map else vectors

    def in_groups(self, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Embed groups of texts, such as each message's sentences, in shared batches."""
        vectors = self([text for group in groups for text in group])
        return np.split(vectors, np.cumsum([len(group) for group in groups], dtype=int))[:-1]


class CachingEmbedder(Embedder):
    """This embedder remembers the latest groups' vectors, since a benchmark's rows share messages."""

    def __init__(
        self, settings: EmbedderSettings, runtime: InferenceSettings, projection: Path | None = None
    ) -> None:
        super().__init__(settings, runtime, projection)
        self._group = functools.lru_cache(maxsize=2048)(self.__call__)

    def in_groups(self, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
        return [self._group(tuple(group)) for group in groups]

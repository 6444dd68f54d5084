"""Embedding training data in the workers, and each text only once on this machine."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from argray.ace.embed import Embedder, embedder_fingerprint, pooling_of
from argray.ace.settings import EmbedderSettings
from argray.files import FORMAT_VERSION
from argray.models.cache import cached_values
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer
from argray.training.mapper import Mapper

_TEXTS_A_SHARD = 4000


class SharedEmbedder(Embedder):
    """Vectors are rounded to half precision as they are cached, so a first run and a later one agree."""

    def __init__(
        self, settings: EmbedderSettings, runtime: InferenceSettings, mapper: Mapper, cache: Path
    ) -> None:
        self.set_up = functools.partial(Embedder, settings, runtime)
        self.tokenizer, self.on_gpu = Tokenizer(settings.embedder), False
        self.mapper = mapper
        name = f"{embedder_fingerprint(settings)}-{pooling_of(settings)}-{FORMAT_VERSION}"
        self.file = cache / "vectors" / name

    def _embed(self, texts: list[str]) -> Iterator[dict[str, bytes]]:
        texts = sorted(texts, key=lambda text: (len(text), text))
        shards = [tuple(texts[at : at + _TEXTS_A_SHARD]) for at in range(0, len(texts), _TEXTS_A_SHARD)]
        for shard, vectors in self.mapper(self.set_up, shards):
            yield dict(zip(shard, map(np.ndarray.tobytes, vectors.astype("<f2")), strict=True))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        vectors = cached_values(self.file, texts, self._embed)
        joined = np.frombuffer(b"".join(vectors[text] for text in texts), "<f2")
        return joined.reshape(len(texts), -1 if texts else 0).astype(np.float32)

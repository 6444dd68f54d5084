"""An embedder with no network: a sentence's vector is the sum of its tokens'."""

import functools
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from argray.ace.embed import Embedder, unit
from argray.ace.settings import EmbedderSettings
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer
from argray.models.weights import load_arrays

_MOST_WORDS = 256
_WORDS_REMEMBERED = 1 << 17


class StaticEmbedder(Embedder):
    """`table` has short vectors for the tokens of the embedder that `settings` name, a byte a number,
    and the basis that takes them into that embedder's space."""

    on_gpu = False

    def __init__(self, settings: EmbedderSettings, runtime: InferenceSettings, table: Path) -> None:
        super().__init__(settings, runtime)
        self.table = table

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.settings.embedder)

    @functools.cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """Load the tokens' short vectors, and the basis that maps them to the embedder's space."""
        stored = load_arrays(self.table)
        return stored["tokens"] * stored["scales"], stored["basis"]

    @functools.cached_property
    def _tokens_of(self) -> "functools._lru_cache_wrapper[list[int]]":
        """Tokenise a word through a cache, which is many times faster. No token spans a space."""
        return functools.lru_cache(_WORDS_REMEMBERED)(self.tokenizer.pieces)

    def counts(self, texts: Sequence[str]) -> csr_array:
        """Count each token in each text. Every text also gets the padding token once, as a bias."""
        bias, tokens_of = [self.tokenizer.padding_id], self._tokens_of
        rows = [[*chain(bias, *map(tokens_of, text.split()[:_MOST_WORDS]))] for text in texts]
        ends = np.cumsum([0, *map(len, rows)])
        tokens = np.fromiter(chain.from_iterable(rows), np.int32, ends[-1])
        return csr_array((np.ones(ends[-1], np.float32), tokens, ends), (len(rows), self.tokenizer.size))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        tokens, basis = self._arrays
        return unit(self.counts(texts) @ tokens @ basis)

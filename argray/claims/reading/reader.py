"""Whether a sentence is a claim, and whether it makes a key point's claim, denies it or does neither."""

import functools
import json
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from argray.ace.embed import Embedder
from argray.ace.settings import MULTILINGUAL_EMBEDDER, EmbedderSettings
from argray.ace.static import StaticEmbedder
from argray.claims.reading.features import ngram_features
from argray.files import digest_value
from argray.models.builtins import BUILTINS
from argray.models.encoder import Encoder
from argray.models.folder import read_manifest
from argray.models.settings import InferenceSettings
from argray.models.weights import load_arrays
from argray.tasks.pairs.model import FITTED_FILE, PairModel

BUILTIN = BUILTINS / "claims/builtin"
HEADS_FILE, THRESHOLDS_FILE = "heads.safetensors", "thresholds.json"
RELATIONS = ("same", "denial", "neither")
MAX_TOKENS = 128
_AT_ONCE = 8192


class ClaimReader:
    """The models open at first use, and until then this is small enough to send to a worker.

    `is_claim`, `same` and `denial` are the probabilities from which an answer counts. For text that is not
    `english`, linear heads on the multilingual embedder's vectors stand in for both models.
    """

    def __init__(self, runtime: InferenceSettings, english: bool = True) -> None:
        self.runtime, self.english = runtime, english
        self._language = "english" if english else "multilingual"
        self.hash: str = digest_value([read_manifest(BUILTIN, "claims")["hash"], self._language])
        thresholds = json.loads((BUILTIN / THRESHOLDS_FILE).read_bytes())[self._language]
        self.is_claim: float = thresholds["is_claim"]
        self.same: float = thresholds["same"]
        self.denial: float = thresholds["denial"]

    @functools.cached_property
    def embedder(self) -> Embedder:
        if not self.english:
            return Embedder(EmbedderSettings(embedder=MULTILINGUAL_EMBEDDER), self.runtime)
        fast = PairModel.at("builtin-fast")
        return StaticEmbedder(fast.embedding, self.runtime, fast.files()[0] / FITTED_FILE)

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return Encoder("cross-encoder/nli-deberta-v3-xsmall", "logits", self.runtime, MAX_TOKENS)

    @functools.cached_property
    def _heads(self) -> dict[str, np.ndarray]:
        return load_arrays(BUILTIN / HEADS_FILE)

    def claimness(self, sentences: Sequence[str]) -> np.ndarray:
        """Return the probability that each sentence is a claim that stands alone."""
        logits, name = np.empty(len(sentences), np.float32), f"{self._language}.claim"
        for start in range(0, len(sentences), _AT_ONCE):
            some = sentences[start : start + _AT_ONCE]
            found = self.embedder(some) @ self._heads[f"{name}.weight"] + self._heads[f"{name}.bias"]
            if self.english:
                found += ngram_features(some) @ self._heads["ngrams"].astype(np.float32)
            logits[start : start + _AT_ONCE] = found
        return expit(logits)

    def relations(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Return the probabilities of `RELATIONS` for each pair of a sentence and a key point."""
        if not pairs:
            return np.empty((0, len(RELATIONS)), np.float32)
        vectors = self.embedder([text for pair in pairs for text in pair])
        cosines = (vectors[::2] * vectors[1::2]).sum(1)
        if self.english:
            logits = self._encoder(pairs)[:, [1, 0, 2]]
            logits[:, 1] += 20 * np.minimum(cosines - 0.7, 0)
        else:
            logits = np.outer(cosines - 0.8, [20, 0, 0]) - [0, 10, 0]
        return softmax(logits, 1).astype(np.float32)

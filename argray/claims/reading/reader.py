"""Whether a sentence is a claim, and whether it makes a key point's claim, denies it or does neither."""

import functools
import json
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, ndtr, softmax

from argray.ace.embed import Embedder
from argray.ace.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, EmbedderSettings
from argray.ace.static import StaticEmbedder
from argray.claims.reading.features import ngram_features, pair_features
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
GATE = 0.1
"""Static vectors settle a sentence that they find less likely than this to be a claim, as most are."""
_AT_ONCE = 8192


class ClaimReader:
    """The models open at first use, and until then this is small enough to send to a worker.

    `is_claim`, `same` and `denial` are the probabilities from which an answer counts. For text that is not
    `english`, linear heads on the multilingual embedder's vectors stand in for both models.
    """

    def __init__(self, runtime: InferenceSettings, english: bool = True) -> None:
        self.runtime, self.english = runtime, english
        self.language = "english" if english else "multilingual"
        fast = PairModel.at("builtin-fast")
        name = DEFAULT_EMBEDDER if english else MULTILINGUAL_EMBEDDER
        self.embedder = Embedder(EmbedderSettings(embedder=name), runtime)
        self.static_embedder = StaticEmbedder(fast.embedding, runtime, fast.files()[0] / FITTED_FILE)
        table = fast.manifest()["checksums"][FITTED_FILE]["sha256"]
        self.hash: str = digest_value([read_manifest(BUILTIN, "claims")["hash"], table, self.language])
        thresholds = json.loads((BUILTIN / THRESHOLDS_FILE).read_bytes())[self.language]
        self.is_claim: float = thresholds["is_claim"]
        self.same: float = thresholds["same"]
        self.denial: float = thresholds["denial"]

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return Encoder(BUILTIN, "cls", self.runtime, MAX_TOKENS)

    @functools.cached_property
    def heads(self) -> dict[str, np.ndarray]:
        """Load the weights in double precision, in which a batch's size does not show in the sums."""
        return {name: values.astype(float) for name, values in load_arrays(BUILTIN / HEADS_FILE).items()}

    def _linear(self, name: str, features: np.ndarray) -> np.ndarray:
        return features @ self.heads[f"{name}.weight"] + self.heads[f"{name}.bias"]

    def _claimness(self, sentences: Sequence[str]) -> np.ndarray:
        if not self.english:
            return expit(self._linear("multilingual.claim", self.embedder(sentences)))
        ngrams = ngram_features(sentences)
        logits = self._linear("gate", self.static_embedder(sentences)) + ngrams @ self.heads["gate.ngrams"]
        if len(passed := np.flatnonzero(expit(logits) >= GATE)):
            vectors = self.embedder([sentences[row] for row in passed.tolist()])
            logits[passed] = self._linear("english.claim", vectors)
            logits[passed] += ngrams[passed] @ self.heads["english.claim.ngrams"]
        return expit(logits)

    def claimness(self, sentences: Sequence[str]) -> np.ndarray:
        """Return the probability that each sentence is a claim that stands alone."""
        starts = range(0, len(sentences), _AT_ONCE)
        return np.concatenate([[], *(self._claimness(sentences[at : at + _AT_ONCE]) for at in starts)])

    def relation_features(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Return what the last layer reads. The first column is the cosine of the two sentences."""
        vectors = self.embedder([text for pair in pairs for text in pair])
        features = pair_features(vectors[::2], vectors[1::2])
        if not self.english:
            return features
        pooled = self._linear("pooler", self._encoder(pairs))
        return np.hstack([features[:, :1], pooled * ndtr(pooled)])  # a GELU

    def relations(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Return the probabilities of `RELATIONS` for each pair of a sentence and a key point."""
        logits = [
            self._linear(f"{self.language}.relation", self.relation_features(pairs[at : at + _AT_ONCE]))
            for at in range(0, len(pairs), _AT_ONCE)
        ]
        return softmax(np.vstack([np.empty((0, len(RELATIONS))), *logits]), 1)

"""Whether a sentence is a claim, whether it makes or denies a key point, and whether a reply disputes one."""

import functools
import json
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, softmax

from argray.ace.embed import Embedder
from argray.ace.settings import MULTILINGUAL_EMBEDDER, EmbedderSettings
from argray.ace.static import StaticEmbedder
from argray.claims.reading.features import ngram_features, pair_features
from argray.corpus.text.characters import with_one_pseudonym
from argray.files import digest_value
from argray.models.builtins import BUILTINS
from argray.models.encoder import Encoder
from argray.models.folder import read_manifest
from argray.models.settings import InferenceSettings
from argray.models.tokens import Pair, Text
from argray.models.weights import load_arrays
from argray.tasks.pairs.model import FITTED_FILE, PairModel

BUILTIN = BUILTINS / "claims/builtin"
HEADS_FILE, THRESHOLDS_FILE = "heads.safetensors", "thresholds.json"
QUESTIONS = {
    "grade": ("none", "claim", "crisp"),
    "relation": ("same", "denial", "near", "neither"),
    "counter": ("disputes", "dismisses", "misses"),
}
"""A `crisp` claim is fit to be a key point. A `near` sentence is on its side, and makes another claim.
A reply that `dismisses` a claim rejects it with no reason, and one that `misses` it is no counter."""
MAX_TOKENS = 96
NONE, CRISP = map(QUESTIONS["grade"].index, ("none", "crisp"))
SAME, DENIAL = map(QUESTIONS["relation"].index, ("same", "denial"))
DISPUTES = QUESTIONS["counter"].index("disputes")
"""The places of the answers that the grouping uses."""
_AT_ONCE = 8192


def _parts(texts: Sequence[Any]) -> Iterator[list[Any]]:
    """Yield some texts or pairs at a time, in a form that does not depend on the key of the pseudonyms."""
    for at in range(0, len(texts), _AT_ONCE):
        yield [
            with_one_pseudonym(text) if isinstance(text, str) else tuple(map(with_one_pseudonym, text))
            for text in texts[at : at + _AT_ONCE]
        ]


class ClaimReader:
    """The models open at first use, and until then this is small enough to send to a worker.

    `thresholds` are the probabilities from which an answer counts. From `merge`, a key point and then each
    of its members join a larger claim. From `given`, a sentence makes a claim that the user named, whose
    count is what they want. For text that is not `english`, linear heads on the multilingual embedder's
    vectors stand in for the cross-encoder.
    """

    def __init__(self, runtime: InferenceSettings, english: bool = True) -> None:
        self.runtime, self.english = runtime, english
        self.language = "english" if english else "multilingual"
        fast = PairModel.at("builtin-fast")
        self.embedder: Embedder = (
            StaticEmbedder(fast.embedding, runtime, fast.files()[0] / FITTED_FILE)
            if english
            else Embedder(EmbedderSettings(embedder=MULTILINGUAL_EMBEDDER), runtime)
        )
        table = fast.manifest()["checksums"][FITTED_FILE]["sha256"]
        self.hash: str = digest_value([read_manifest(BUILTIN, "claims")["hash"], table, self.language])
        stored = json.loads((BUILTIN / THRESHOLDS_FILE).read_bytes())
        self.thresholds: dict[str, float] = stored[self.language]
        self.is_claim, self.same, self.merge, self.given, self.denial = (
            self.thresholds[name] for name in ("is_claim", "same", "merge", "given", "denial")
        )

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return Encoder(BUILTIN, "cls", self.runtime, MAX_TOKENS)

    @functools.cached_property
    def heads(self) -> dict[str, np.ndarray]:
        """Load the weights in double precision, in which a batch's size does not show in the sums."""
        return {name: values.astype(float) for name, values in load_arrays(BUILTIN / HEADS_FILE).items()}

    def _linear(self, name: str, features: np.ndarray) -> np.ndarray:
        return features @ self.heads[f"{name}.weight"] + self.heads[f"{name}.bias"]

    def features(self, texts: Sequence[Any]) -> np.ndarray:
        """Return what the last layer reads of some sentences or pairs. A pair's cosine comes first."""
        if isinstance(texts[0], str):
            return self._read(texts) if self.english else self.embedder(texts)
        vectors = self.embedder([text for pair in texts for text in pair])
        alike = pair_features(vectors[::2], vectors[1::2])
        return np.hstack([alike[:, :1], self._read(texts)]) if self.english else alike

    def _read(self, texts: Sequence[Text]) -> np.ndarray:
        pooled = self._linear("pooler", self._encoder(texts))
        return pooled * ndtr(pooled)  # a GELU

    def answers(self, question: str, features: np.ndarray) -> np.ndarray:
        return softmax(self._linear(f"{self.language}.{question}", features), 1)

    def _ask(self, question: str, texts: Sequence[Text]) -> np.ndarray:
        found = (self.answers(question, self.features(some)) for some in _parts(texts))
        return np.vstack([np.empty((0, len(QUESTIONS[question]))), *found])

    def gate(self, sentences: Sequence[str]) -> np.ndarray:
        """Return the probability of a claim by static vectors and n-grams alone, which is far quicker."""
        logits = [
            self._linear("gate", self.embedder(some)) + ngram_features(some) @ self.heads["gate.ngrams"]
            for some in _parts(sentences)
        ]
        return expit(np.concatenate([[], *logits]))

    def grades(self, sentences: Sequence[str]) -> np.ndarray:
        """Return the probabilities of each sentence's grades. One that the gate turns away is no claim."""
        is_read = self.gate(sentences) >= self.thresholds["gate"] if self.english else [True] * len(sentences)
        found = np.tile([1.0, 0, 0], (len(sentences), 1))
        found[is_read] = self._ask("grade", list(compress(sentences, is_read)))
        return found

    def relations(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return the probabilities of the relations, for each pair of a sentence and a key point."""
        return self._ask("relation", pairs)

    def counters(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return the probabilities of what each reply does to its key point. Only English is read."""
        return self._ask("counter", pairs) if self.english else np.tile([1.0, 0, 0], (len(pairs), 1))

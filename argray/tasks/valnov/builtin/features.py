"""The built-in heads' features: NLI log-probabilities, and how much of the conclusion is copied."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from argray.files import digest_value
from argray.models.cache import cached_values
from argray.models.checkpoint import find_checkpoint, fingerprint
from argray.models.encoder import Encoder
from argray.models.hardware import resolve
from argray.models.labels import NLI_LABELS, label_order
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.networks.word_overlap import OVERLAP_FEATURES, sentences_of, stems, word_overlap

FEATURES = (*NLI_LABELS, *OVERLAP_FEATURES)

_PREMISE_WORDS = 80
_MAX_TOKENS = 192


def shortened(argument: Argument) -> Argument:
    """Cut a long premise down to the sentences that share most words with the conclusion, in order."""
    sentences, wanted = sentences_of(argument.premise), stems(argument.conclusion)
    kept, room = list[int](), _PREMISE_WORDS
    for place in sorted(range(len(sentences)), key=lambda at: -len(wanted & stems(sentences[at]))):
        if (size := len(sentences[place].split())) <= room or not kept:
            kept.append(place)
            room -= size
    return argument._replace(premise=" ".join(sentences[place] for place in sorted(kept)))


class BuiltinFeatures:
    def __init__(self, encoder: str, runtime: InferenceSettings) -> None:
        self.checkpoint, self.runtime = find_checkpoint(encoder), resolve(runtime)
        self._order = label_order(self.checkpoint, NLI_LABELS)

    @functools.cached_property
    def encoder(self) -> Encoder:
        """Open the NLI model, which happens only when the cache lacks something."""
        return Encoder(self.checkpoint, "logits", self.runtime, _MAX_TOKENS)

    def logits(self, pairs: Sequence[tuple[str, str]], cache: Path | None) -> np.ndarray:
        """Return the NLI model's logits for each pair, in the order of `NLI_LABELS`."""

        def compute(missing: list[tuple[str, str]]) -> list[dict[tuple[str, str], np.ndarray]]:
            return [dict(zip(missing, self.encoder(missing)[:, self._order].astype(float), strict=True))]

        key = [fingerprint(self.checkpoint), self.runtime.device, self.runtime.precision, _MAX_TOKENS]
        found = cached_values(cache and cache / "nli" / digest_value(key), pairs, compute)
        return np.array([found[pair] for pair in pairs]).reshape(-1, len(NLI_LABELS))

    def __call__(self, arguments: Sequence[Argument], cache: Path | None = None) -> np.ndarray:
        """Return a row of `FEATURES` for each argument."""
        logits = self.logits([shortened(argument).pair for argument in arguments], cache)
        cues = np.reshape([word_overlap(argument) for argument in arguments], (-1, len(OVERLAP_FEATURES)))
        return np.hstack([log_softmax(logits, axis=1), cues])

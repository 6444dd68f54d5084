"""What the heads read of a paragraph and its target, from one pass of the cross-encoder.

The last layer alone is a poor guide to a question that it was not trained on, so every other layer is read.
"""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from argray.corpus.text.characters import ONE_PSEUDONYM, with_one_pseudonym
from argray.models.encoder import Encoder
from argray.models.settings import InferenceSettings
from argray.models.tokens import Pair, Pieces
from argray.tasks.pairs.reader.passes import Pass

_TOKEN = re.compile(r"[^\W\d]+|\S")
SURFACE_WIDTH = 4096
POOLED_SHARES = (0.1, 0.5, 0.4)
"""The share of the features' variance that goes to the target's mean, the reply's mean and its maximum."""


def pieces_of(quotation: str, reply: str) -> Pieces:
    """Cut the target as the reader does. The paragraph stays whole, since a code may rest on any word."""
    shown = Pass.towards(quotation, (0, len(quotation)), reply, (0, len(reply)))
    return shown.pieces[0], (" ".join(reply.split()),)


def surface_features(reply: str) -> np.ndarray:
    """Give a paragraph's length, and hash the words and signs that it holds. Pooling blurs both."""
    plain = re.sub(r"\d", "0", with_one_pseudonym(reply).replace(ONE_PSEUDONYM, "user")).casefold()
    found = np.zeros(SURFACE_WIDTH, np.float32)
    for token in _TOKEN.findall(plain):
        found[1 + zlib.crc32(token.encode(errors="replace")) % (SURFACE_WIDTH - 1)] = 1
    found[0] = np.log1p(len(plain))
    return found


def _pooled(means: np.ndarray, states: np.ndarray) -> np.ndarray:
    return np.hstack([*(means[1:] @ states), states[means[2] > 0].max(0, initial=0)])


class FeatureEncoder(Encoder):
    def __init__(self, model: str | Path, settings: InferenceSettings, max_tokens: int) -> None:
        super().__init__(model, "layers", settings, max_tokens)

    def features(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a row for each quotation and reply: the pooled states, and then the surface features."""
        pieces = [pieces_of(*pair) for pair in pairs]
        found = np.empty((len(pairs), len(POOLED_SHARES) * self.width + SURFACE_WIDTH), np.float32)
        for row, pooled in enumerate(self.pieces(pieces, _pooled)):
            found[row] = np.hstack([pooled, surface_features(pieces[row][1][0])])
        return found

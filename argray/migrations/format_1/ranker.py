"""The first release's ranker, which that release's model folders run on. It is frozen."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit

from argray.corpus.text.sentences import Span
from argray.models.weights import load_arrays
from argray.tasks.pairs.ranker.documents import Document
from argray.tasks.pairs.ranker.features import grids, names
from argray.tasks.pairs.ranker.features.pair_batch import in_batches
from argray.tasks.pairs.ranker.outputs import (
    LinkPrediction,
    PlattScaler,
    RankerOutput,
    ReplyPair,
    Shortlist,
    softmax,
)
from argray.tasks.pairs.ranker.perceptron import Perceptron

FEATURES = {
    "similar": names.SIMILARITIES,
    "first": names.PAIR,
    "second": names.PAIR + names.JOINT,
    "related": names.RELATED,
    "answer": names.ANSWER,
}
"""What each network reads."""
WHOLE_PARENT = 0.48
"""Where this ranker finds no sentence, how often the whole parent is right on unquoted dev data."""


def verdict_of(passage: Span, probability: float, found: bool) -> LinkPrediction:
    """Return a link to the passage if one was `found`, and otherwise to the parent as a whole."""
    if found:
        return LinkPrediction(passage, probability, "sentence", probability)
    return LinkPrediction(passage, probability, "message", WHOLE_PARENT)


@dataclass(frozen=True)
class FirstRanker:
    networks: dict[str, Perceptron]
    idf: np.ndarray
    post_trust: float
    """Position and surface cues travel badly to posts, so there they are mixed with plain similarity."""
    calibration: PlattScaler
    threshold: float
    """A link of lower probability answers no sentence in particular."""
    reads_vectors = False

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_arrays(folder / "ranker.safetensors")
        numbers = json.loads((folder / "ranker.json").read_text())
        networks = {name: Perceptron.stored(arrays, name) for name in FEATURES}
        threshold = numbers["calibration"].pop("threshold")
        return cls(
            networks,
            arrays["rarity"],
            numbers["post_trust"],
            PlattScaler(**numbers["calibration"]),
            threshold,
        )

    @property
    def answer(self) -> Perceptron:
        """Return the network that scores whether a reply answers a given quotation."""
        return self.networks["answer"]

    def second_pass_features(self, grid_PSF: np.ndarray, parent: Document) -> np.ndarray:
        """Add to each cell's features what the first pass says that the other paragraphs answer."""
        joint = grids.joint_features(softmax(self.networks["first"](grid_PSF)), parent)
        return np.concatenate([grid_PSF, joint], axis=2)

    def _probabilities(self, grid_PSF: np.ndarray, pair: ReplyPair) -> np.ndarray:
        if len(pair.parent.sentences) == 1:
            return np.ones(grid_PSF.shape[:2], dtype=np.float32)
        scores = self.networks["second"](self.second_pass_features(grid_PSF, pair.parent))
        if pair.kind == "post":
            similar = self.networks["similar"](grid_PSF[..., : grids.SIMILARITIES])
            scores = self.post_trust * scores + (1 - self.post_trust) * similar
        return softmax(scores)

    def score(self, pairs: Iterable[ReplyPair]) -> Iterator[RankerOutput]:
        for batch in in_batches(pairs):
            for pair, grid in zip(batch.pairs, grids.pair_features(batch), strict=True):
                probabilities = self._probabilities(grid, pair)
                related = self.networks["related"](grids.relatedness_features(grid, probabilities))
                scopes = expit(related)[:, None] * [1, -1, 0, 0] + [0, 1, 0, 0]
                yield RankerOutput(grid, probabilities, related, scopes, np.zeros(probabilities.shape[1]))

    def predict(self, shortlist: Shortlist) -> LinkPrediction:
        probability = float(self.calibration(np.array(shortlist.probability)))
        return verdict_of(shortlist.sentences[0], probability, probability >= self.threshold)

    def answer_features(self, output: RankerOutput, paragraph: int, quoted_S: np.ndarray) -> np.ndarray:
        """Return the features of whether a reply's paragraph answers the parent's quoted sentences."""
        return grids.answer_features(*output[:3], paragraph, quoted_S)

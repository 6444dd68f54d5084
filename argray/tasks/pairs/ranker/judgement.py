"""What a ranker makes of a comment and its parent, from every cell's chance down to one link."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from argray.corpus.messages import Kind
from argray.corpus.text.sentences import Span
from argray.tasks.pairs.data.rows import Scope
from argray.tasks.pairs.ranker.documents import Document

SHORTLIST = 4
"""The most sentences that a cross-encoder reads for a paragraph."""


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over the last axis, and never quite 0, so that its logarithm is finite."""
    weights = np.exp(np.maximum(scores - scores.max(-1, keepdims=True), -30))
    return weights / weights.sum(-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def logit(chance: np.ndarray) -> np.ndarray:
    chance = np.minimum(np.maximum(chance, 1e-6), 1 - 1e-3)
    return np.log(chance / (1 - chance))


class PlattScaler(NamedTuple):
    """Platt scaling, which corrects a probability by a straight line between logits."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, chance: np.ndarray) -> np.ndarray:
        return sigmoid(self.slope * logit(chance) + self.intercept)


class ReplyPair(NamedTuple):
    """A comment and its parent, for a ranker to score. `kind` is the parent's."""

    parent: Document
    comment: Document
    kind: Kind


class RankerOutput(NamedTuple):
    """What the ranker says of one pair, with P paragraphs in the comment and S sentences in the parent."""

    grid_PSF: np.ndarray
    chances_PS: np.ndarray
    """Which sentence each paragraph answers, if it answers one."""
    related_P: np.ndarray
    """The logit that each paragraph answers anything."""
    scopes_P4: np.ndarray
    """The probability of each of `SCOPES`, and last that the sentence answered is the main one."""
    mains_S: np.ndarray
    """Which sentence is the parent's main claim or question."""


@dataclass(frozen=True)
class Shortlist:
    """One paragraph's part of the ranker's output, with the likeliest sentence first."""

    paragraph: Span
    opening: Span
    """The paragraph's first sentence."""
    sentences: list[Span]
    chances: np.ndarray
    mains: np.ndarray
    scopes: np.ndarray

    @property
    def chance(self) -> float:
        return float(self.chances[0]) * float(self.scopes[0])

    def contenders(self, doubt: float) -> int:
        """Return how many sentences fall short of the best one's chance by less than this share of it."""
        return int(np.count_nonzero(self.chances[:SHORTLIST] > (1 - doubt) * self.chances[0]))

    def reread(self, scores: np.ndarray) -> "Shortlist":
        """`scores` are those of the first sentences, and move their share of the chance about among them."""
        read, unread = np.split(self.chances, [len(scores)])
        chances = np.concatenate([softmax(np.log(read) + scores) * read.sum(), unread])
        order = np.argsort(-chances, kind="stable")
        sentences = [self.sentences[n] for n in order]
        return replace(self, sentences=sentences, chances=chances[order], mains=self.mains[order])


class LinkPrediction(NamedTuple):
    """A link, as in the `links` table."""

    passage: Span
    probability: float
    scope: Scope
    confidence: float

    @property
    def source(self) -> str:
        return "model" if self.scope == "sentence" else "none"

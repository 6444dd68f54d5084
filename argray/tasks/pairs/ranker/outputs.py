"""What a ranker makes of a comment and its parent, from every cell's probability down to one link."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from argray.corpus.messages import Kind
from argray.corpus.text.sentences import Span
from argray.tasks.pairs.data.rows import Scope
from argray.tasks.pairs.ranker.documents import Document

SHORTLIST = 4
"""The most sentences that a cross-encoder reads for a paragraph."""


def softmax(scores: np.ndarray) -> np.ndarray:
    """Return the softmax over the last axis. It is never quite 0, so that its logarithm is finite."""
    # SciPy's has no such floor, and took three times as long on one paragraph's scores.
    weights = np.exp(np.maximum(scores - scores.max(-1, keepdims=True), -30))
    return weights / weights.sum(-1, keepdims=True)


def logit(probability: np.ndarray) -> np.ndarray:
    return special.logit(np.minimum(np.maximum(probability, 1e-6), 1 - 1e-3))


class PlattScaler(NamedTuple):
    """Platt scaling, which corrects a probability by a straight line between logits."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, probability: np.ndarray) -> np.ndarray:
        return special.expit(self.slope * logit(probability) + self.intercept)


class ReplyPair(NamedTuple):
    """A comment and its parent, for a ranker to score. `kind` is the parent's."""

    parent: Document
    comment: Document
    kind: Kind


class RankerOutput(NamedTuple):
    """What the ranker says of one pair, with P paragraphs in the comment and S sentences in the parent."""

    grid_PSF: np.ndarray
    probabilities_PS: np.ndarray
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
    probabilities: np.ndarray
    mains: np.ndarray
    scopes: np.ndarray
    stance: tuple[float, ...] | None = None
    """The logit of each stance, once a reader has read the paragraph."""

    @property
    def probability(self) -> float:
        """Return the probability that the paragraph answers the best sentence."""
        return float(self.probabilities[0]) * float(self.scopes[0])

    def contenders(self, doubt: float) -> int:
        """Count the sentences that fall short of the best one's probability by less than this share."""
        return int(np.count_nonzero(self.probabilities[:SHORTLIST] > (1 - doubt) * self.probabilities[0]))

    def reread(self, scores: np.ndarray) -> "Shortlist":
        """Share out the first sentences' probability among them again, given a score for each."""
        read, unread = np.split(self.probabilities, [len(scores)])
        probabilities = np.concatenate([softmax(np.log(read) + scores) * read.sum(), unread])
        order = np.argsort(-probabilities, kind="stable")
        sentences = [self.sentences[n] for n in order]
        return replace(self, sentences=sentences, probabilities=probabilities[order], mains=self.mains[order])


class LinkPrediction(NamedTuple):
    """A link, as in the `links` table."""

    passage: Span
    probability: float
    scope: Scope
    confidence: float
    stance: tuple[float, ...] | None = None
    """The reader's logit of each stance."""

    @property
    def source(self) -> str:
        """Return the `source` column: `model` if a sentence was chosen, and otherwise `none`."""
        return "model" if self.scope == "sentence" else "none"

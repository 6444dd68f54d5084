"""How the first release chose a conclusion. The folders that it began go on with this, so it is frozen."""

import re

import numpy as np

from argray.ace.embed import Embedder

_CLAIM_MARKER = re.compile(
    r"^(so|therefore|thus|hence|in short|in conclusion|overall|tl;?dr)\b"
    r"|\b(should|ought to|i (think|believe)|my (point|view)|in my opinion|that['’]?s why|that is why)\b",
    re.IGNORECASE,
)
_MARKED, _AT_AN_END, _FOR_EACH_EXTRA_WORD, _USUAL_WORDS = 0.15, 0.05, -0.005, 25


def _scores(sentences: list[str], vectors: np.ndarray) -> np.ndarray:
    """How like the others each sentence is, with a lead for one worded or placed as a claim."""
    scores = (vectors @ vectors.sum(0) - 1) / (len(sentences) - 1)
    scores[[0, -1]] += _AT_AN_END
    for place, sentence in enumerate(sentences):
        scores[place] += _MARKED * bool(_CLAIM_MARKER.search(sentence))
        scores[place] += _FOR_EACH_EXTRA_WORD * max(0, len(sentence.split()) - _USUAL_WORDS)
    return scores


def first_release_scores(embedder: Embedder, messages: list[list[str]]) -> list[np.ndarray]:
    """Score each message's sentences. None is under 0, since that release gave every message a row."""
    return [scores - scores.min() for scores in map(_scores, messages, embedder.in_groups(messages))]

"""What the link model reads of a comment and its parent: the first release's features, and more."""

from typing import NamedTuple

import numpy as np

from argray.tasks.pairs.ranker.features import cues, grids, names
from argray.tasks.pairs.ranker.features.evidence import evidence
from argray.tasks.pairs.ranker.features.pair_batch import PairBatch, Stack, neighbour
from argray.tasks.pairs.ranker.features.word_matches import NAMES as WORD_MATCHES
from argray.tasks.pairs.ranker.features.word_matches import Lexicon, word_matches

_OVERALL, _OF_SENTENCE, _OF_PARAGRAPH = map(
    names.PAIR.index, ("parent.is_post", "sentence.place", "paragraph.place")
)
NAMES = {
    "cells": [*names.PAIR[:_OVERALL], *WORD_MATCHES],
    "sentences": [
        *names.PAIR[_OVERALL : _OVERALL + 3],
        *names.PAIR[_OF_SENTENCE:_OF_PARAGRAPH],
        *names.prefixed("sentence~others sentence~first sentence~previous sentence~closest", "embedding"),
        *names.prefixed("sentence", "behind_most_central shared_words rare_words from_start from_end"),
    ],
    "paragraphs": [
        *names.PAIR[_OVERALL:_OF_SENTENCE],
        *names.PAIR[_OF_PARAGRAPH:],
        *names.prefixed("paragraph", cues.CLASS_NAMES),
        *names.prefixed("paragraph", "sentences asks ends_asking"),
        *names.prefixed("paragraph~previous paragraph~next paragraph~first opening~previous", "embedding"),
    ],
}
"""A cell is one paragraph of the comment against one sentence of the parent."""


class ExchangeFeatures(NamedTuple):
    """One reply pair's features, as in `NAMES` along the last axis, and its unit vectors."""

    cells: np.ndarray
    sentences: np.ndarray
    paragraphs: np.ndarray
    sentence_vectors: np.ndarray
    paragraph_vectors: np.ndarray
    """The vectors of each paragraph's opening sentence and of the whole paragraph, side by side."""
    paragraph_of: np.ndarray
    """The paragraph that each of the parent's sentences is in."""


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-9)[..., None]


def _of_parents(at: PairBatch) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the parents' unit vectors, and the features that tell which sentence is a main claim."""
    parents = at.parents
    vectors, bag, place = _unit(parents.vectors), parents.bags[0], parents.place
    sizes, before = parents.sizes[parents.of_sentence], np.maximum(place - 1, 0)
    likeness = np.empty((4, len(vectors)), dtype=np.float32)
    for own, _ in at.by_parent():
        cosines, order = vectors[own] @ vectors[own].T, place[own]
        cosines[order, order] = 0
        likeness[:, own] = cosines.sum(1), cosines[0], cosines[order, before[own]], cosines.max(1)
    likeness[0] /= np.maximum(1, sizes - 1)
    behind = likeness[0] - np.maximum.reduceat(likeness[0], parents.starts)[parents.of_sentence]
    repeated = (np.bincount(bag.terms) > 1)[bag.terms]
    shared, rare = (np.bincount(bag.sentences, bag.weights * mask, len(vectors)) for mask in (repeated, 1))
    return vectors, [likeness, behind, shared / (rare + 1), *np.log1p([rare, place, sizes - 1 - place])]


def _of_comments(comments: Stack) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the paragraphs' unit vectors, and features of whether each continues the one before."""
    firsts, sizes, later = comments.firsts, comments.paragraph_sizes, comments.has_before
    vectors = _unit(np.stack([comments.vectors[firsts], comments.paragraph_vectors], axis=1))
    rows, wholes = np.arange(len(firsts)), vectors[:, 1]
    opening_to_previous, to_previous = np.vecdot(vectors, wholes[rows - later, None]).T * later
    asks = comments.surface[:, cues.SURFACE_NAMES.index("asks")]
    return vectors.reshape(len(firsts), -1), [
        np.maximum.reduceat(comments.classes, firsts).T,
        *(np.log(sizes), np.maximum.reduceat(asks, firsts), asks[firsts + sizes - 1]),
        *(to_previous, neighbour(to_previous, 1, comments.has_after)),
        *(np.vecdot(wholes, wholes[rows - comments.turn]) * later, opening_to_previous),
    ]


def exchanges_of(at: PairBatch, lexicon: Lexicon) -> list[ExchangeFeatures]:
    """Compute the ranker's features for each (parent, comment) pair. A parent's arrays are shared."""
    paired, of_sentences, of_paragraphs = grids.position_and_surface(at)
    sentence_vectors, of_parents = _of_parents(at)
    paragraph_vectors, of_comments = _of_comments(at.comments)
    cells = grids.table([*evidence(at), *paired, word_matches(at, lexicon)])
    sentences, paragraphs = (
        grids.table(of_sentences + of_parents),
        grids.table(of_paragraphs + of_comments),
    )
    return [
        ExchangeFeatures(
            cells[own].reshape(len(comment.paragraphs), len(parent.sentences), -1),
            sentences[columns],
            paragraphs[rows],
            sentence_vectors[columns],
            paragraph_vectors[rows],
            parent.paragraph_of,
        )
        for (parent, comment, _), (own, columns, rows) in zip(at.pairs, at.places(), strict=True)
    ]

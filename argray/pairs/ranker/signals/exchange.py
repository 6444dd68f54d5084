"""What the link model reads of a comment and its parent: the first release's signals, and more."""

import functools
from typing import NamedTuple

import numpy as np

from argray.corpus.messages import Kind
from argray.pairs.ranker.documents import Document
from argray.pairs.ranker.signals import cues, features, names
from argray.pairs.ranker.signals.word_matches import NAMES as WORD_MATCHES
from argray.pairs.ranker.signals.word_matches import Lexicon, Words, word_matches

_OVERALL, _OF_SENTENCE, _OF_PARAGRAPH = map(
    names.PAIR.index, ("parent.is_post", "sentence.place", "paragraph.place")
)
NAMES = {
    "cells": [*names.PAIR[:_OVERALL], *WORD_MATCHES],
    "sentences": [
        *names.PAIR[_OVERALL : _OVERALL + 3],
        *names.PAIR[_OF_SENTENCE:_OF_PARAGRAPH],
        *names.each("sentence~others sentence~first sentence~previous sentence~closest", "embedding"),
        *names.each("sentence", "behind_most_central shared_words rare_words from_start from_end"),
    ],
    "paragraphs": [
        *names.PAIR[_OVERALL:_OF_SENTENCE],
        *names.PAIR[_OF_PARAGRAPH:],
        *names.each("paragraph", cues.CLASS_NAMES),
        *names.each("paragraph", "sentences asks ends_asking"),
        *names.each("paragraph~previous paragraph~next paragraph~first opening~previous", "embedding"),
    ],
}
"""A cell is one paragraph of the comment against one sentence of the parent."""


class Exchange(NamedTuple):
    """Signals as in `NAMES`, along the last axis. Vectors have unit length."""

    cells: np.ndarray
    sentences: np.ndarray
    paragraphs: np.ndarray
    sentence_vectors: np.ndarray
    paragraph_vectors: np.ndarray
    """Of the opening sentence and of the whole paragraph, side by side."""
    paragraph_of: np.ndarray
    """For each of the parent's sentences."""


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-9)[..., None]


def _of_parent(parent: Document) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors, and the signals that tell a main claim: (F, S)."""
    vectors, bag = _unit(parent.vectors), parent.bags[0]
    cosines, order = vectors @ vectors.T, np.arange(len(vectors))
    cosines[order, order] = 0
    repeated = (np.bincount(bag.columns, minlength=len(bag.hashes)) > 1)[bag.columns]
    shared, rare = (np.bincount(bag.rows, bag.weights * each, bag.sentences) for each in (repeated, 1))
    central = cosines.sum(1) / max(1, len(order) - 1)
    return vectors, np.array(
        [
            *(central, cosines[0], cosines[order, np.maximum(order - 1, 0)], cosines.max(1)),
            central - central.max(),
            *(shared / (rare + 1), np.log1p(rare)),
            *(np.log1p(order), np.log1p(order[::-1])),
        ]
    )


def _of_comment(comment: Document) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors, and what tells whether a paragraph goes on from the one before: (F, P)."""
    firsts = comment.firsts
    vectors = _unit(np.stack([comment.vectors[firsts], np.add.reduceat(comment.vectors, firsts)], axis=1))
    cosines, ends = vectors @ vectors[:, 1].T, np.append(firsts[1:], len(comment.sentences))
    likeness = np.zeros((4, len(firsts)))
    likeness[0, 1:] = likeness[1, :-1] = cosines[:, 1].diagonal(-1)
    likeness[2, 1:], likeness[3, 1:] = cosines[1:, 1, 0], cosines[:, 0].diagonal(-1)
    asks = comment.surface[:, cues.SURFACE_NAMES.index("asks")]
    own = [np.log(ends - firsts), np.maximum.reduceat(asks, firsts), asks[ends - 1]]
    classes = np.maximum.reduceat(comment.classes, firsts).T
    return vectors.reshape(len(firsts), -1), np.concatenate([classes, own, likeness])


class Signals:
    """Makes exchanges. What one message gives alone is kept, since many replies share a parent."""

    def __init__(self, lexicon: Lexicon) -> None:
        recent = functools.lru_cache(maxsize=64)
        self._words = recent(lambda document: Words.of(document, lexicon))
        self._parent, self._comment = recent(_of_parent), recent(_of_comment)

    def __call__(self, parent: Document, comment: Document, kind: Kind) -> Exchange:
        *paired, overall, place, surface, after, classes, turn, opening = features.position_and_surface(
            parent, comment, kind
        )
        matches = word_matches(self._words(parent), self._words(comment), comment.firsts)
        paragraphs, sentences = matches.shape[1:]
        sentence_vectors, of_parent = self._parent(parent)
        paragraph_vectors, of_comment = self._comment(comment)

        def table(rows: int, *parts: np.ndarray) -> np.ndarray:
            return features.stack([part.reshape(len(part), 1, -1) for part in parts], 1, rows)[0]

        return Exchange(
            features.stack([*features.evidence(parent, comment), *paired, matches], paragraphs, sentences),
            table(sentences, overall[:3], place, surface, after, classes, of_parent),
            table(paragraphs, overall, turn, opening, of_comment),
            sentence_vectors,
            paragraph_vectors,
            parent.paragraph_of,
        )

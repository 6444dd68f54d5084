"""Questions end to end with no padding, as the arrays of indices that the networks look up."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from argray.tasks.pairs.light.words import PARTS, QuestionWords

BUCKETS = 1 << 18
WINDOW = 3
_PLACES = np.array([1, 2, 3, 4, 6, 9, 14, 22, 36])
"""Where each band of places in a part begins."""
BANDS = len(PARTS) * (len(_PLACES) + 1)
_OPENING = 3
_PART_WEIGHTS = np.array([1.0, 0.45, 0.5, 0.4], dtype=np.float32)
_OPENING_WEIGHTS = np.array([0.3, 0.12, 0.2, 0.12], dtype=np.float32)
_MIX = np.uint64(0x9E3779B97F4A7C15)


def _bucket(*keys: np.ndarray) -> np.ndarray:
    """Hash several arrays of keys together into bucket numbers."""
    mixed = np.zeros(len(keys[0]), dtype=np.uint64)
    for key in keys:
        mixed = (mixed + key.astype(np.uint64)) * _MIX
    return (mixed >> np.uint64(40)).astype(np.int64) % BUCKETS


class WordBatch(NamedTuple):
    """Arrays have a row for each word, unless they say otherwise."""

    ids: np.ndarray
    """Its number in the vocabulary, from 1. A word that is not there has 0."""
    windows: np.ndarray
    """The rows of the two words before it, and its own."""
    places: np.ndarray
    """Its band, and in the low bits which words of its window are in both the reply and the target."""
    parts: np.ndarray
    """The part that it is in. Parts are numbered through the batch."""
    buckets: np.ndarray
    """The buckets of the word, of it with the one before, and of the opening words that end with it."""
    phrase_weights: np.ndarray
    in_reply: np.ndarray
    """The rows of the replies' words."""
    reply_sizes: np.ndarray
    """How many words each question's reply has, as a column."""
    features: np.ndarray
    """The `numbers` of each question."""

    @classmethod
    def of(cls, questions: Sequence[QuestionWords], vocabulary: np.ndarray) -> Self:
        """Pack the questions' words into the network's index arrays, given the known words' hashes."""
        hashes, echoed = (np.concatenate([words[field] for words in questions]) for field in (0, 1))
        sizes = np.array([words.sizes for words in questions])
        flat, rows = sizes.ravel(), np.arange(len(hashes))
        first, part = (flat.cumsum() - flat).repeat(flat), (np.arange(len(flat)) % len(PARTS)).repeat(flat)
        place = rows - first
        windows = np.maximum(rows[:, None] + np.arange(1 - WINDOW, 1), first[:, None])
        found = vocabulary.searchsorted(hashes).clip(max=len(vocabulary) - 1)
        seen = hashes[windows].T
        phrases = [_bucket(part, hashes), _bucket(part + 4, *seen[1:]), _bucket(part + 8, place, *seen)]
        spread = _PART_WEIGHTS[part] / np.sqrt(flat.repeat(flat) + 4, dtype=np.float32)
        band = part * (len(_PLACES) + 1) + _PLACES.searchsorted(place, side="right")
        return cls(
            (found + 1) * (vocabulary[found] == hashes),
            windows,
            band << WINDOW | echoed[windows] @ (1 << np.arange(WINDOW)),
            np.arange(len(flat)).repeat(flat),
            np.stack(phrases, 1),
            np.stack([spread, spread, _OPENING_WEIGHTS[part] * (place <= _OPENING)], 1)
            * (place > 0)[:, None],
            np.flatnonzero(part == 0),
            sizes[:, :1].astype(np.float32),
            np.stack([words.numbers for words in questions]),
        )

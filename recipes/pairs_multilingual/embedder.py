"""Fitting the multilingual embedder and the table of IDFs to what `builtin`'s ranker reads."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from argray.models.graphs import Arrays
from argray.tasks.pairs.ranker.features.lexical import BUCKETS, IDF_STEP, terms, words_of
from recipes.pairs_fast.embedder import ridge

_RIDGE = 0.3
_RARE = 4.0
"""Rarer pieces are left out: there are so many that they would fill the buckets of other words."""


def projection(vectors: np.ndarray, targets: np.ndarray, pull: float = _RIDGE) -> Arrays:
    """Return the linear map from one embedder's vectors to the teacher's for the same sentences."""
    centre = vectors.mean(0)
    weight = ridge(vectors - centre, targets, pull)
    return {"weight": weight, "bias": targets.mean(0) - centre @ weight}


def idf_in_any_language(english: np.ndarray, tokenizer: Path) -> np.ndarray:
    """Return the English table, in which every language's frequent words are common too.

    A unigram tokenizer keeps how likely each of its pieces is, over all the languages that it knows.
    """
    pieces: Sequence[tuple[str, float]] = json.loads(tokenizer.read_bytes())["model"]["vocab"]
    # A piece is taken for whole words if it starts one, or is in a script that has no spaces.
    kept = [(text, log) for text, log in pieces if log and (text[0] == "▁" or len(words_of(text * 2)) > 1)]
    probabilities, table = np.exp([log for _, log in kept]), english.copy()
    for kind, (piece, hashes) in enumerate(terms([words_of(text) for text, _ in kept])):
        distinct, which = np.unique(hashes, return_inverse=True)
        surprise, buckets = -np.log(np.bincount(which, probabilities[piece])), distinct % BUCKETS
        if not kind:  # words that are common in English say what a surprise comes to as an IDF
            least = np.full(BUCKETS, np.inf)  # rare words share their buckets
            np.minimum.at(least, buckets, surprise)
            known = english[0] * IDF_STEP
            shift = np.median((known - least)[known < 3])
        steps = ((surprise + shift).clip(min=1) / IDF_STEP).round()
        common = surprise + shift < _RARE
        np.minimum.at(table[kind], buckets[common], steps[common].astype(np.uint8))
    return table

"""Which sentences of one block make the same claim.

Sentences on one topic are near each other for the words that they all share. So a word counts the less, the
more of a sentence's surroundings use it, and a part of the surroundings' mean is taken from its vector.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from argray.ace.embed import unit
from argray.claims.detection import VERDICT
from argray.claims.groups.cohesion import core
from argray.claims.wording import SAME_WORDS, Wording, wording
from argray.models.weights import load_arrays

VERSION = 1
"""Raise it when the groups change, and a rerun makes them again."""
SURROUNDINGS = 64
"""A sentence's nearest in its block."""
CENTRING = 0.3
"""The share of their mean that is taken from its vector."""
PEERS = 14
"""The likest sentences over which a sentence's likeness to others is averaged."""
THRESHOLD = 0.28
"""The mean likeness down to which two groups are joined."""
METRIC = Path(__file__).with_name("metric.safetensors")
"""A linear map of the built-in embedder's vectors, which stresses what tells one reason from another."""
_NEVER = 1e8
"""Added to the distance between a sentence and its negation."""


@functools.cache
def metric() -> np.ndarray:
    return load_arrays(METRIC)["weight"].astype(np.float32)


def signs_of(wordings: Sequence[Wording]) -> csr_array:
    """A row for each sentence: 1 for a word that it affirms, and -1 for one that it denies."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(stem, len(columns)), sign)
        for row, each in enumerate(wordings)
        for stems, sign in ((each.affirmed, 1), (each.denied, -1))
        for stem in sorted(stems)
    ]
    rows, places, signs = np.array(cells, int).reshape(-1, 3).T
    return csr_array((signs.astype(np.float32), (rows, places)), (len(wordings), len(columns)))


def _cosines(rows: csr_array) -> np.ndarray:
    products = (rows @ rows.T).toarray()
    lengths = np.sqrt(products.diagonal().clip(min=1e-9))
    return products / lengths / lengths[:, None]


def _top(weights: np.ndarray, count: int) -> csr_array:
    """Each row's largest weights."""
    count = min(count, len(weights))
    places = np.argpartition(-weights, count - 1, axis=1)[:, :count]
    values = np.take_along_axis(weights, places, 1).ravel()
    return csr_array((values, places.ravel(), np.arange(0, places.size + 1, count)), weights.shape)


def opposed(signs: csr_array) -> np.ndarray:
    """`wording.contradicts`, for every pair."""
    clashes = ((signs > 0) @ (signs < 0).T).toarray()
    return (clashes | clashes.T) & (_cosines(abs(signs)) >= SAME_WORDS)


def _likeness(vectors: np.ndarray, signs: csr_array) -> np.ndarray:
    around = _top(vectors @ vectors.T, SURROUNDINGS)
    around.data[:] = 1 / SURROUNDINGS  # a small block has few surroundings, and so little is taken away
    centred = vectors - CENTRING * (around @ vectors)
    centred = unit(centred @ metric() if len(metric()) == centred.shape[1] else centred)
    own = signs - signs.multiply(around @ abs(signs))
    return (2 * centred @ centred.T + _cosines(abs(own)) + _cosines(own)) / 4


def _smoothed(likeness: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Each sentence stands for itself and its likest peers, which bridges the ways to word one claim."""
    peers = _top(likeness.clip(0.01, 0.7) ** 2 * allowed, PEERS)
    peers = peers.multiply(1 / peers.sum(1)[:, None]).tocsr()
    return peers @ (peers @ likeness).T


def _tree(vectors: np.ndarray, signs: csr_array) -> np.ndarray:
    """Average linkage, in which no branch joins a sentence and its negation before all else is joined."""
    apart = opposed(signs)
    likeness = _smoothed(_likeness(vectors, signs), ~apart)
    return linkage(squareform((1 - likeness).clip(0) + _NEVER * apart, checks=False), "average")


def _cut(tree: np.ndarray, vectors: np.ndarray, signs: csr_array, threads: np.ndarray) -> np.ndarray:
    """From the top down: a branch that is no claim may still hold some."""
    count = len(vectors)
    centres, order = np.arange(count), leaves_list(tree)
    waiting = [(2 * count - 2, 0)]
    while waiting:
        node, start = waiting.pop()
        if node < count:
            continue
        left, right, distance, size = tree[node - count]
        members = np.sort(order[start : start + int(size)])
        if distance <= 1 - THRESHOLD and len(claim := core(members, vectors, signs, threads)):
            centres[claim] = claim[0]
        else:
            on_left = 1 if left < count else int(tree[int(left) - count, 3])
            waiting += [(int(left), start), (int(right), start + on_left)]
    return centres


def group(texts: Sequence[str], vectors: np.ndarray, threads: np.ndarray) -> np.ndarray:
    """For each sentence, the central one of its group."""
    signs = signs_of([wording(text) for text in texts])
    # Sentences that give a verdict are near each other for that alone, as if they shared a thread.
    threads = threads.astype(object)
    threads[np.array([bool(VERDICT.search(text)) for text in texts], bool)] = None
    return _cut(_tree(vectors, signs), vectors, signs, threads)

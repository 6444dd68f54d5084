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
"""The version of the grouping. Raise it when the groups change, so that a rerun makes them again."""
SURROUNDINGS = 64
"""How many of a sentence's nearest neighbours in its block are its surroundings."""
CENTRING = 0.3
"""The share of its surroundings' mean that is subtracted from a sentence's vector."""
PEERS = 14
"""The closest sentences over which a sentence's similarity to others is averaged."""
THRESHOLD = 0.28
"""The mean similarity down to which two groups are joined."""
METRIC = Path(__file__).with_name("metric.safetensors")
"""A linear map of the built-in embedder's vectors, which stresses what tells one reason from another."""
_NEVER = 1e8
"""Added to the distance between a sentence and its negation."""


@functools.cache
def metric() -> np.ndarray:
    """Load the linear map under which sentence vectors are compared for grouping."""
    return load_arrays(METRIC)["weight"].astype(np.float32)


def signs_of(wordings: Sequence[Wording]) -> csr_array:
    """Build a sentence-by-word matrix, with 1 for an affirmed word and -1 for a denied one."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(stem, len(columns)), sign)
        for row, sentence in enumerate(wordings)
        for stems, sign in ((sentence.affirmed, 1), (sentence.denied, -1))
        for stem in sorted(stems)
    ]
    rows, places, signs = np.array(cells, int).reshape(-1, 3).T
    return csr_array((signs.astype(np.float32), (rows, places)), (len(wordings), len(columns)))


def _cosines(rows: csr_array) -> np.ndarray:
    products = (rows @ rows.T).toarray()
    lengths = np.sqrt(products.diagonal().clip(min=1e-9))
    return products / lengths / lengths[:, None]


def _top(weights: np.ndarray, count: int) -> csr_array:
    """Keep each row's `count` largest weights, as a sparse matrix."""
    count = min(count, len(weights))
    places = np.argpartition(-weights, count - 1, axis=1)[:, :count]
    values = np.take_along_axis(weights, places, 1).ravel()
    return csr_array((values, places.ravel(), np.arange(0, places.size + 1, count)), weights.shape)


def opposed(signs: csr_array) -> np.ndarray:
    """Return a matrix that says for every two sentences whether one contradicts the other."""
    clashes = ((signs > 0) @ (signs < 0).T).toarray()
    return (clashes | clashes.T) & (_cosines(abs(signs)) >= SAME_WORDS)


def _similarity(vectors: np.ndarray, signs: csr_array) -> np.ndarray:
    """Return the similarity of every two sentences, from their centred vectors and their words."""
    around = _top(vectors @ vectors.T, SURROUNDINGS)
    around.data[:] = 1 / SURROUNDINGS  # a small block has few surroundings, and so little is taken away
    centred = vectors - CENTRING * (around @ vectors)
    centred = unit(centred @ metric() if len(metric()) == centred.shape[1] else centred)
    own = signs - signs.multiply(around @ abs(signs))
    return (2 * centred @ centred.T + _cosines(abs(own)) + _cosines(own)) / 4


def _smoothed(similarity: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Average each sentence's similarities with its closest peers', to bridge a claim's wordings."""
    peers = _top(similarity.clip(0.01, 0.7) ** 2 * allowed, PEERS)
    peers = peers.multiply(1 / peers.sum(1)[:, None]).tocsr()
    return peers @ (peers @ similarity).T


def _tree(vectors: np.ndarray, signs: csr_array) -> np.ndarray:
    """Cluster by average linkage, and keep a sentence and its negation apart until the end."""
    apart = opposed(signs)
    similarity = _smoothed(_similarity(vectors, signs), ~apart)
    return linkage(squareform((1 - similarity).clip(0) + _NEVER * apart, checks=False), "average")


def _cut(tree: np.ndarray, vectors: np.ndarray, signs: csr_array, threads: np.ndarray) -> np.ndarray:
    """Return each sentence's group centre, from the largest branches of the tree that form claims."""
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
    """Group a block's sentences into claims, and return the index of each one's central sentence."""
    signs = signs_of([wording(text) for text in texts])
    # Sentences that give a verdict are near each other for that alone, as if they shared a thread.
    threads = threads.astype(object)
    threads[np.array([bool(VERDICT.search(text)) for text in texts], bool)] = None
    return _cut(_tree(vectors, signs), vectors, signs, threads)

"""Whether some sentences make one claim, and do not just share a topic or a name."""

import numpy as np
from scipy.sparse import csr_array

LEAST_FIT, FEW_THREADS = 0.66, 0.22
"""A member's least similarity to the mean of the others is the first, plus the second over the root of the
number of threads. Within a thread, sentences are near each other for their subject alone."""
PARAPHRASE = 0.85
"""From this similarity on, a member needs no word in common with the others."""
KEY_SHARE = 0.3
"""Of the other members, that use a key word."""
KEY_WORDS = 2
"""That a member needs: what is spoken of, and what is said of it."""
WIDE_THREADS, WIDE_SHARE = 4, 0.8
"""Sentences from this many threads, and nearly all from different ones, are not held to key words."""
MAIN_SHARE = 0.6
"""Of a sentence's words. If as many are key words, to deny one is to deny the claim, and no aside."""


def fitting(vectors: np.ndarray, signs: csr_array, threads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of some sentences, whether it belongs with the others, and its similarity to their mean."""
    others = vectors.sum(0) - vectors
    fit = np.einsum("ij,ij->i", vectors, others) / np.linalg.norm(others, axis=1).clip(min=1e-9)
    owner = np.repeat(np.arange(len(vectors)), np.diff(signs.indptr))
    is_key = np.bincount(signs.indices)[signs.indices] - 1 >= KEY_SHARE * (len(vectors) - 1)
    # A word that half of them deny has no side, and then nobody belongs.
    against = is_key & (np.bincount(signs.indices, signs.data)[signs.indices] * signs.data <= 0)
    keys, clashes = (np.bincount(owner, each, len(vectors)) for each in (is_key, against))
    apart = len(set(threads.tolist()))
    near = fit >= LEAST_FIT + FEW_THREADS / apart**0.5
    widespread = apart >= max(WIDE_THREADS, WIDE_SHARE * len(vectors))
    worded = (keys >= KEY_WORDS) | (fit >= PARAPHRASE) | widespread
    denies = (clashes > 0) & (keys >= MAIN_SHARE * np.diff(signs.indptr))
    return near & worded & ~denies, fit

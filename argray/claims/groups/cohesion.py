"""Whether some sentences make one claim, and do not just share a topic or a name.

Within a thread, sentences are near each other for their subject alone. So the fewer threads they come from,
the more is asked of them.
"""

import numpy as np
from scipy.sparse import csr_array

LEAST_FIT, FEW_THREADS = 0.64, 0.22
"""A member's least similarity to the mean of the others: the first, plus the second over √threads."""
WIDE_THREADS, WIDE_SHARE = 10, 0.8
"""The least fit alone suffices for a group from this many threads, with few sentences in each."""
NARROW_FIT = 0.8
"""A group from fewer threads also needs this fit, and key words in common."""
PARAPHRASES, PARAPHRASE_FIT = 3, 0.85
"""So few sentences that fit so well need no word in common."""
KEY_SHARE = 0.3
"""A word is a key word if this share of the other members use it too."""
MAIN_SHARE = 0.65
"""Where this share of a sentence's words are key words, denying one of them denies the claim."""
CORE_SHARE = 0.6
"""The share of the sentences that must be left once those that do not belong are gone."""


def _key_words(signs: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return for each sentence whether it has enough key words, and whether it denies the others."""
    lengths = np.diff(signs.indptr)
    owner = np.repeat(np.arange(len(lengths)), lengths)
    is_key = np.bincount(signs.indices)[signs.indices] - 1 >= KEY_SHARE * (len(lengths) - 1)
    # A word that half of them deny has no side, and then nobody belongs.
    against = is_key & (np.bincount(signs.indices, signs.data)[signs.indices] * signs.data <= 0)
    keys, clashes = (np.bincount(owner, mask, len(lengths)) for mask in (is_key, against))
    enough = (keys >= 3) | ((keys == 2) & (lengths <= 5))  # in a long sentence, two are just a term
    return enough, (clashes > 0) & (keys >= MAIN_SHARE * lengths)


def core(members: np.ndarray, vectors: np.ndarray, signs: csr_array, threads: np.ndarray) -> np.ndarray:
    """Return the members that make one claim, the most central first, or none if too few do."""
    least = max(2, CORE_SHARE * len(members))
    while len(members) >= least:
        own, apart = vectors[members], len(set(threads[members].tolist()))
        others = own.sum(0) - own
        fit = np.einsum("ij,ij->i", own, others) / np.linalg.norm(others, axis=1).clip(min=1e-9)
        widespread = apart >= max(WIDE_THREADS, WIDE_SHARE * len(members))
        belongs = fit >= max(LEAST_FIT + FEW_THREADS / apart**0.5, 0 if widespread else NARROW_FIT)
        if belongs.sum() >= least:
            worded, denies = _key_words(signs[members])
            paraphrase = (fit >= PARAPHRASE_FIT) & (len(members) <= PARAPHRASES)
            belongs &= ~denies & (widespread | worded | paraphrase)
        if belongs.all():
            return members[np.argsort(-fit.round(5), kind="stable")]
        members = members[belongs]
    return members[:0]

"""What the linear heads read of a sentence, and of a pair of them."""

import functools
import re
import zlib
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from scipy.sparse import csr_array

BUCKETS = 1 << 17
_MOST_CHARACTERS = 600
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
_LONGEST_WHOLE = 5
"""In a sentence's outline, a longer word stands as its ending. Nearly all function words are shorter."""


@functools.lru_cache(1 << 16)
def _forms(token: str) -> tuple[str, str]:
    """Return a token in lower case, and as it stands in the outline."""
    word = "0" if token.isdigit() else token.casefold()
    return word, word if len(word) <= _LONGEST_WHOLE else "-" + word[-1 if word.endswith("s") else -2 :]


def _ngrams(sentence: str) -> set[str]:
    tokens = _TOKEN.findall(sentence[:_MOST_CHARACTERS].replace("’", "'")) or [""]
    words, outline = zip(*map(_forms, tokens), strict=True)
    return {
        *words,
        *map(" ".join, pairwise(words)),
        *(f"outline {one} {other}" for one, other in pairwise(("^", *outline, "$"))),
        *(f"opens {' '.join(outline[:count])}" for count in (1, 2, 3)),
        *(f"early {word}" for word in outline[:4]),
        f"ends {outline[-1]}",
        f"length {int(len(words) ** 0.5)}",
        f"capitals {4 * sum(token[:1].isupper() for token in tokens[1:]) // len(tokens)}",
    }


def _bucket(ngram: str) -> int:
    return zlib.crc32(ngram.encode(errors="replace")) % BUCKETS


def ngram_features(sentences: Sequence[str]) -> csr_array:
    """Hash each sentence's words, bigrams, opening and shape into a row of unit length."""
    rows = [sorted(set(map(_bucket, _ngrams(sentence)))) for sentence in sentences]
    sizes = np.array([*map(len, rows)], int)
    columns = np.fromiter(chain.from_iterable(rows), np.int32, sizes.sum())
    ends = np.cumsum([0, *sizes], dtype=np.int32)
    return csr_array((np.repeat(sizes**-0.5, sizes), columns, ends), (len(rows), BUCKETS))


def pair_features(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the cosine of each two unit vectors, with their products and distances in each dimension."""
    products = ones * others
    return np.hstack([products.sum(1, keepdims=True), products, np.abs(ones - others)])

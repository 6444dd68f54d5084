"""TF-IDF of words, word pairs and character 4-grams, hashed so that no vocabulary is stored."""

import functools
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

KINDS = ("word", "character", "bigram")
BUCKETS = 1 << 17

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_RARITY_STEP = 1 / 16
_MIX = np.uint64(0x9E3779B97F4A7C15)

Terms = tuple[np.ndarray, np.ndarray]
"""For each occurrence of a term: its sentence's number, and its 32-bit hash."""


def words_of(sentence: str) -> list[str]:
    return _WORD.findall(sentence.lower().replace("’", "'"))


@functools.lru_cache(maxsize=1 << 16)
def word_hash(word: str) -> int:
    return zlib.crc32(word.encode())


def _runs(sentence: np.ndarray, units: np.ndarray, length: int) -> Terms:
    """Hashes of each `length` units in a row that lie within one sentence."""
    count = max(0, len(units) - length + 1)
    mixed = np.zeros(count, dtype=np.uint64)
    for offset in range(length):
        mixed = (mixed + units[offset : offset + count]) * _MIX
    whole = sentence[:count] == sentence[length - 1 :]
    return sentence[:count][whole], mixed[whole] >> np.uint64(32)


def terms(sentences: Sequence[Sequence[str]]) -> list[Terms]:
    """The terms of each of `KINDS`, from each sentence's words."""
    numbers = np.arange(len(sentences))
    words = np.array([word_hash(word) for sentence in sentences for word in sentence], dtype=np.uint64)
    of_word = np.repeat(numbers, [len(sentence) for sentence in sentences])
    spelt = [f" {' '.join(sentence)} " for sentence in sentences]
    letters = np.frombuffer("".join(spelt).encode("utf-32-le"), dtype=np.uint32).astype(np.uint64)
    of_letter = np.repeat(numbers, [len(sentence) for sentence in spelt])
    return [(of_word, words), _runs(of_letter, letters, 4), _runs(of_word, words, 2)]


def count_rarity(texts: Iterable[str]) -> np.ndarray:
    """Inverse document frequency for each kind and hash bucket, a byte each."""
    holding, total = np.zeros((len(KINDS), BUCKETS)), 0
    for text in texts:
        total += 1
        for kind, (_, hashes) in enumerate(terms([words_of(text)])):
            holding[kind, hashes % BUCKETS] += 1  # a bucket that repeats is counted once
    return (np.log((2 + total) / (1 + holding)) / _RARITY_STEP).round().clip(1, 255).astype(np.uint8)


@dataclass(frozen=True, slots=True)
class Bag:
    """A sparse matrix of TF-IDF weights, with a row for each sentence and a column for each hash."""

    sentences: int
    hashes: np.ndarray
    rarity: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray

    def dense(self, wanted: np.ndarray | None = None) -> np.ndarray:
        """The matrix, or the columns under the mask `wanted`."""
        if wanted is None:
            matrix = np.zeros((self.sentences, len(self.hashes)), dtype=np.float32)
            matrix[self.rows, self.columns] = self.weights
            return matrix
        kept = wanted[self.columns]
        matrix = np.zeros((self.sentences, np.count_nonzero(wanted)), dtype=np.float32)
        matrix[self.rows[kept], wanted.cumsum()[self.columns[kept]] - 1] = self.weights[kept]
        return matrix


def _bags(found: Terms, sizes: list[int], rarity: np.ndarray) -> Iterator[Bag]:
    """One sort serves all the documents, by a key of the document, the hash and the sentence."""
    document = np.repeat(np.arange(len(sizes)), sizes)
    places = document << 48 | np.arange(len(document)) - (np.cumsum(sizes) - sizes)[document]
    cells, counts = np.unique(places[found[0]] | found[1].astype(np.int64) << 16, return_counts=True)
    is_new = np.diff(cells >> 16, prepend=-1) != 0
    distinct, columns = cells[is_new], is_new.cumsum(dtype=np.int32) - 1
    hashes, rows = distinct >> 16 & 0xFFFFFFFF, (cells & 0xFFFF).astype(np.int16)
    rare = rarity[hashes % BUCKETS] * np.float32(_RARITY_STEP)
    weights = (1 + np.log(counts, dtype=np.float32)) * rare[columns]
    edges = (
        pairwise(each.searchsorted(np.arange(len(sizes) + 1) << 48).tolist()) for each in (cells, distinct)
    )
    for size, (a, b), (first, last) in zip(sizes, *edges, strict=True):
        yield Bag(size, hashes[first:last], rare[first:last], rows[a:b], columns[a:b] - first, weights[a:b])


def bags_of(documents: Sequence[Sequence[Sequence[str]]], rarity: np.ndarray) -> Iterator[tuple[Bag, ...]]:
    """Each document's bag for each of `KINDS`, from its sentences' words. At most 32,767 documents."""
    found = terms([words for sentences in documents for words in sentences])
    sizes = [len(sentences) for sentences in documents]
    return zip(*(_bags(each, sizes, rare) for each, rare in zip(found, rarity, strict=True)), strict=True)


def shared_columns(one: Bag, other: Bag) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both matrices, cut down to the terms that both hold, and those terms' rarity."""
    in_one, in_other = np.zeros(len(one.hashes), dtype=bool), np.zeros(len(other.hashes), dtype=bool)
    if len(other.hashes):
        places = other.hashes.searchsorted(one.hashes)
        in_one = other.hashes.take(places, mode="clip") == one.hashes
        in_other[places[in_one]] = True
    return one.dense(in_one), other.dense(in_other), one.rarity[in_one]

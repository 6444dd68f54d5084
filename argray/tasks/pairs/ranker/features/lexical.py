"""TF-IDF of words, word pairs and character 4-grams, hashed so that no vocabulary is stored."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

KINDS = ("word", "character", "bigram")
BUCKETS = 1 << 17

_ASCII_WORD = re.compile(r"[a-z0-9]++(?:'[a-z0-9]++|)")
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, so each letter is a word and a bigram nearly one.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
# `\w` leaves out vowel signs, as of Hindi. The range has the scripts' own marks, and none that Latin uses.
_MARKS = "".join(mark for mark in map(chr, range(0x483, 0x1AB0)) if unicodedata.category(mark)[0] == "M")
_SPELT = rf"[^\W_{_UNSPACED}]+(?:[{_MARKS}]+[^\W_{_UNSPACED}]*)*"
_WORD_OF_ANY_SCRIPT = re.compile(rf"{_SPELT}(?:'{_SPELT})?|[^\W_][{_MARKS}]*")
IDF_STEP = 1 / 16
_MIX = np.uint64(0x9E3779B97F4A7C15)

Terms = tuple[np.ndarray, np.ndarray]
"""For each occurrence of a term: its sentence's number, and its 32-bit hash."""


def words_of(sentence: str) -> list[str]:
    sentence = sentence.lower().replace("’", "'")
    if sentence.isascii():
        return _ASCII_WORD.findall(sentence)
    return _WORD_OF_ANY_SCRIPT.findall(unicodedata.normalize("NFC", sentence))


def word_hash(word: str) -> int:
    return zlib.crc32(word.encode())


def _runs(sentence: np.ndarray, units: np.ndarray, length: int) -> Terms:
    """Return hashes of each `length` units in a row that lie within one sentence."""
    count = max(0, len(units) - length + 1)
    mixed = np.zeros(count, dtype=np.uint64)
    for offset in range(length):
        mixed = (mixed + units[offset : offset + count]) * _MIX
    whole = sentence[:count] == sentence[length - 1 :]
    return sentence[:count][whole], mixed[whole] >> np.uint64(32)


def terms(sentences: Sequence[Sequence[str]]) -> list[Terms]:
    """Return the terms of each of `KINDS`, from each sentence's words."""
    numbers = np.arange(len(sentences))
    of_word = np.repeat(numbers, [len(sentence) for sentence in sentences])
    spelt = [f" {' '.join(sentence)} " for sentence in sentences]
    text = "".join(spelt)
    words = np.fromiter(map(zlib.crc32, text.encode().split()), np.uint64, len(of_word))
    letters = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32).astype(np.uint64)
    of_letter = np.repeat(numbers, [len(sentence) for sentence in spelt])
    return [(of_word, words), _runs(of_letter, letters, 4), _runs(of_word, words, 2)]


def count_idf(texts: Iterable[str]) -> np.ndarray:
    """Return inverse document frequency for each kind and hash bucket, a byte each."""
    holding, total = np.zeros((len(KINDS), BUCKETS)), 0
    for text in texts:
        total += 1
        for kind, (_, hashes) in enumerate(terms([words_of(text)])):
            holding[kind, hashes % BUCKETS] += 1  # a bucket that repeats is counted once
    return (np.log((2 + total) / (1 + holding)) / IDF_STEP).round().clip(1, 255).astype(np.uint8)


class Bag(NamedTuple):
    """A sparse matrix of TF-IDF weights, with a row for each sentence and a column for each hash."""

    hashes: np.ndarray
    idf: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray


def _bags(found: Terms, sizes: list[int], idf: np.ndarray) -> Iterator[Bag]:
    """One sort serves all the documents, by a key of the document, the hash and the sentence."""
    document = np.repeat(np.arange(len(sizes)), sizes)
    places = document << 48 | np.arange(len(document)) - (np.cumsum(sizes) - sizes)[document]
    cells, counts = np.unique(places[found[0]] | found[1].astype(np.int64) << 16, return_counts=True)
    is_new = np.diff(cells >> 16, prepend=-1) != 0
    distinct, columns = cells[is_new], is_new.cumsum(dtype=np.int32) - 1
    hashes, rows = distinct >> 16 & 0xFFFFFFFF, (cells & 0xFFFF).astype(np.int16)
    rare = idf[hashes % BUCKETS] * np.float32(IDF_STEP)
    weights = (1 + np.log(counts, dtype=np.float32)) * rare[columns]
    edges = (
        pairwise(sorted_keys.searchsorted(np.arange(len(sizes) + 1) << 48).tolist())
        for sorted_keys in (cells, distinct)
    )
    for (a, b), (first, last) in zip(*edges, strict=True):
        yield Bag(hashes[first:last], rare[first:last], rows[a:b], columns[a:b] - first, weights[a:b])


def bags_of(documents: Sequence[Sequence[Sequence[str]]], idf: np.ndarray) -> Iterator[tuple[Bag, ...]]:
    """Return each document's bag for each of `KINDS`, from its sentences' words. At most 32,767 documents."""
    found = terms([words for sentences in documents for words in sentences])
    sizes = [len(sentences) for sentences in documents]
    return zip(*(_bags(kind, sizes, rare) for kind, rare in zip(found, idf, strict=True)), strict=True)

"""The inverted index in which a page looks up words, phrases and ids. `pieces/search.js` reads it."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex

from argray.report.pieces.sorting import SortedRows
from argray.report.pieces.store import Pieces

_LONGEST = 64
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
SYNTAX = {
    "word": rf"[{_UNSPACED}\p{{So}}]\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}ʼ]]{{1,{_LONGEST}}}",
    "accents": "[\u0300-\u036f\ufe0f]",
    "spare": "^t[0-9]_|(?<=^[0-9a-f]{6})[0-9a-f]{10}$",
    "digits": string.ascii_letters + string.digits + "+/",
}
"""What the page's script must read as this module does.

An emoji is a word, and so is each character of a script without spaces. A name is also found without its
`spare` part: the kind of a Reddit id, or the end of a pseudonym.
"""
_WORD, _ACCENTS = regex.compile(SYNTAX["word"], regex.V1), re.compile(SYNTAX["accents"])
_SPARE, _DIGITS = re.compile(SYNTAX["spare"]), np.frombuffer(SYNTAX["digits"].encode(), np.uint8)
_PLAIN = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_BATCH_CHARACTERS = 8_000_000


@lru_cache(1 << 14)
def _fold(word: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word)).lower().replace("ς", "σ")


def _words(chunk: str) -> list[str]:
    if chunk.isascii() and 0 < len(chunk) <= _LONGEST:
        return [chunk]
    return [word for word in map(_fold, _WORD.findall(chunk)) if word]


def _name_term(name: str) -> str:
    name = name.lower() if name.isascii() else _fold(name)
    return f"={_SPARE.sub('', name)}\n{name}"


def _varints(values: np.ndarray) -> tuple[str, np.ndarray]:
    """Write numbers in base 32, low digits first, with 32 added to all but the last. Returns their starts."""
    sizes = np.ones(len(values), np.int8)
    for shift in range(5, 31, 5):
        sizes += values >= 1 << shift
    starts = np.insert(sizes, 0, 0).cumsum(dtype=np.int32)
    digits, at = np.empty(starts[-1], np.uint8), starts[:-1]
    while len(values):
        more = values > 31
        digits[at] = _DIGITS[(values & 31) + 32 * more]
        at, values = at[more] + 1, values[more] >> 5
    return digits.tobytes().decode(), starts


class SearchIndex:
    """For each term, the numbers of the documents that hold it, each with the term's place there.

    A term has a row for each batch of documents. A row lists pairs: the step from the last document, and the
    place. Terms that are no words start with a mark, such as `=` for a name.
    """

    def __init__(self, scratch: Path) -> None:
        self._rows = SortedRows(scratch)

    def _add(self, terms: Iterable[str], codes: np.ndarray, numbers: np.ndarray, places: np.ndarray) -> None:
        """Add occurrences in the order of their documents. `codes` says which of `terms` each one is."""
        order = np.sort(codes.astype(np.int64) << 32 | np.arange(len(codes))).astype(np.uint32)
        firsts = np.insert(np.bincount(codes), 0, 0).cumsum()
        numbers = numbers[order]
        steps = np.diff(numbers, prepend=0)
        steps[firsts[:-1]] = numbers[firsts[:-1]]
        text, starts = _varints(np.stack([steps, places[order]], axis=1, dtype=np.int32).ravel())
        postings = (text[start:end] for start, end in pairwise(starts[2 * firsts].tolist()))
        self._rows.add(zip(terms, postings, strict=True))

    def add_texts(self, first: int, texts: pd.Series) -> None:
        """Add the words of documents whose numbers count up from `first`."""
        for _, some in texts.groupby(texts.str.len().cumsum() // _BATCH_CHARACTERS):
            # Only the distinct chunks between ASCII's spaces and marks are cut by the pattern, which is slow.
            plain = pa.array([text.encode().translate(_PLAIN) for text in some.tolist()], pa.string())
            chunks = pc.ascii_split_whitespace(plain)
            distinct = chunks.values.dictionary_encode()
            cut = pa.array(list(map(_words, distinct.dictionary.to_pylist())), pa.list_(pa.string()))
            words = cut.values.dictionary_encode()
            codes = pa.ListArray.from_arrays(cut.offsets, words.indices).take(distinct.indices)
            starts = codes.offsets.to_numpy()[chunks.offsets.to_numpy()]
            documents = np.repeat(np.arange(len(some), dtype=np.int32), np.diff(starts))
            places = np.arange(len(documents), dtype=np.int32) - starts[documents]
            self._add(words.dictionary.to_pylist(), codes.values.to_numpy(), first + documents, places)
            first += len(some)

    def add_terms(
        self, values: pd.Series, term: Callable[[str], str], places: pd.Series | None = None
    ) -> None:
        """Add a term for each value. The series' index holds the documents' numbers, in ascending order."""
        codes, distinct = pd.factorize(values)
        at, there = np.zeros(len(codes), int) if places is None else np.asarray(places), codes >= 0
        self._add(map(term, distinct.tolist()), codes[there], values.index.to_numpy(int)[there], at[there])

    def add_names(self, names: pd.Series) -> None:
        """Add ids or authors, which are found whatever their case."""
        self.add_terms(names, _name_term)

    def write(self, pieces: Pieces) -> None:
        pieces.add_rows("terms", self._rows, itemgetter(0))

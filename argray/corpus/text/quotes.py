"""Finding the passage of the parent that a commenter quoted.

Texts are compared by their letters and digits alone, so case, spacing and punctuation may differ.
"""

import re
import string
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from argray.corpus.messages import Message, Quote
from argray.corpus.text.sentences import Span

SURE_LETTERS = 14
"""A shorter quote must be whole words that the parent has only once."""
FEWEST_LETTERS = 7
SURE_LETTERS_AMONG_MANY = 20
_MOST_ANCHORS = 4
"""Lines at each end of a quote by which a thread is searched."""
_MOST_PIECES = 40
_ANCHOR = 16
_LARGEST_GAP = 20
"""Quoted lines that lie more letters apart than this in the parent are separate passages."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_NO_LETTER = re.compile(r"[\W_]+")
_NO_ASCII_LETTER = bytes(set(range(128)).difference((string.ascii_letters + string.digits).encode()))
_DENSE = re.compile(f"[{_UNSPACED}\uac00-\ud7a3]")
_CUT = re.compile(r"\.\s?\.(?:\s?\.)*|…|\[[^\[\]]{0,40}\]")
_CLOSING = re.compile(r"[.?!…,;:%\"'”’)\]。？！，」।؟۔։።]{0,6}")
_OPENING = "\"'“‘([$£€¿¡"


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def weight(letters: str) -> int:
    """Count letters, where a Chinese, Japanese or Korean character counts as three."""
    return len(letters) if letters.isascii() else len(letters) + 2 * len(_DENSE.findall(letters))


def _letters(text: str) -> str:
    if (text := text.replace("’", "").replace("“", "").replace("”", "")).isascii():
        return text.encode().translate(None, _NO_ASCII_LETTER).decode().lower()
    return _NO_LETTER.sub("", text).casefold()


_letters_of_message = lru_cache(maxsize=1024)(_letters)


class _Parent:
    def __init__(self, text: str) -> None:
        found = list(_WORD.finditer(text))
        folded = [word[0].casefold() for word in found]
        self.letters = "".join(folded)
        self.spans = [word.span() for word in found]
        self.starts = [0, *accumulate(map(len, folded))]

    def word_at(self, letter: int) -> int:
        """Return the number of the word that holds this letter."""
        return bisect_right(self.starts, letter) - 1

    def find(self, piece: str, after: int = 0) -> Span | None:
        """Find a run of letters in the parent's, exactly or nearly, and return its span."""
        start = self.letters.find(piece, after)
        if start >= 0:
            return start, start + len(piece)
        # The parent was edited, or the quote retyped: both ends are there, about as far apart.
        start = self.letters.find(piece[:_ANCHOR], after) if len(piece) >= 3 * _ANCHOR else -1
        if start < 0:
            return None
        expected, slack = start + len(piece), len(piece) // 5
        tail = self.letters.find(piece[-_ANCHOR:], expected - slack - _ANCHOR, expected + slack)
        return (start, tail + _ANCHOR) if tail >= 0 else None

    def find_short(self, letters: str) -> Span | None:
        """Find a short quote, which must be whole words that the parent has exactly once."""
        if weight(letters) < FEWEST_LETTERS or self.letters.count(letters) != 1:
            return None
        start = self.letters.index(letters)
        span = start, start + len(letters)
        return span if all(self.starts[self.word_at(edge)] == edge for edge in span) else None

    def find_line(self, line: str) -> Span | None:
        """Find the span of the parent's letters that one quoted line matches, if any."""
        whole = _letters(line)
        if weight(whole) < SURE_LETTERS:
            return self.find_short(whole)
        if whole in self.letters:
            return self.find(whole)
        pieces = [letters for piece in _CUT.split(line)[:_MOST_PIECES] if (letters := _letters(piece))]
        if sum(map(weight, pieces)) < SURE_LETTERS or max(map(weight, pieces)) < FEWEST_LETTERS:
            return None
        end = start = 0
        for piece in pieces:
            if not (found := self.find(piece, end)):
                return None
            start, end = found
        for piece in reversed(pieces[:-1]):  # a short first piece is also found far too early
            nearest = self.letters.rfind(piece, 0, start)
            start = nearest if nearest >= 0 else (self.find(piece) or (start, end))[0]
        return start, end


_index = lru_cache(maxsize=4)(_Parent)


def _passage(lines: list[str], parent: _Parent) -> tuple[Span, str, str] | None:
    """Find the last quoted line that the parent has, with the lines that lead up to it there too."""
    passage = None
    for line in reversed(lines):
        found = parent.find_line(line)
        if passage is None:
            passage = (found, line, line) if found else None
            continue
        (start, end), _, last = passage
        letters = _letters(line)
        if parent.letters.endswith(letters, 0, start):
            found = start - len(letters), start
        if not found or not 0 <= start - found[1] <= _LARGEST_GAP:
            break
        passage = (found[0], end), line, last
    return passage


def match_quote(quote: str, parent_text: str) -> Span | None:
    """Find a quote's span in the parent, or return None if it is from elsewhere or too short.

    A quote of several passages gives the last one, which the reply follows.
    """
    lines = [line for line in quote.split("\n") if _WORD.search(line)][-_MOST_PIECES:]
    parent = _index(parent_text)
    whole = _letters(quote)
    if len(lines) > 1 and weight(whole) >= SURE_LETTERS and whole in parent.letters:
        lines = [quote]
    if not (passage := _passage(lines, parent)):
        return None
    (first_letter, end_letter), first, last = passage
    start = parent.spans[parent.word_at(first_letter)][0]
    end = parent.spans[parent.word_at(end_letter - 1)][1]
    while end < len(parent_text) and unicodedata.category(parent_text[end])[0] == "M":  # a vowel sign
        end += 1
    if start and first[0] in _OPENING and parent_text[start - 1] in _OPENING:
        start -= 1
    if not last[-1].isalnum() and (closing := _CLOSING.match(parent_text, end)):
        end = closing.end()
    return start, end


def _anchors(quote: str) -> set[str]:
    """Return runs of letters of which a text must have at least one to hold the quote."""
    lines = quote.split("\n")
    found = {_letters(quote)[:_ANCHOR]}
    for line in lines[:_MOST_ANCHORS] + lines[-_MOST_ANCHORS:]:
        found.add(max(map(_letters, _CUT.split(line)[:_MOST_PIECES]), key=len)[:_ANCHOR])
    return {anchor for anchor in found if weight(anchor) >= FEWEST_LETTERS}


def quoted_message(quote: Quote, earlier: Sequence[Message]) -> Message | None:
    """Find the message whose own words hold a quote, among the `earlier` ones, given oldest first.

    The one that the markup names comes first, then those of the author that it names, then the latest.
    Where nothing is named, only the last message may hold a quote too short to tell among many.
    """
    whole, anchors = _letters(quote.text), None
    named = [message for message in earlier if message.id == quote.of] if quote.of else []
    written = [message for message in earlier if message.author == quote.author] if quote.author else []
    likely = [*named, *reversed(written), *earlier[-1:]]
    for place, message in enumerate([*likely, *reversed(earlier[:-1])]):
        fewest = SURE_LETTERS if place < len(likely) else SURE_LETTERS_AMONG_MANY
        there = _letters_of_message(message.text)
        if whole in there and weight(whole) >= fewest:
            return message
        anchors = _anchors(quote.text) if anchors is None else anchors
        span = match_quote(quote.text, message.text) if any(map(there.__contains__, anchors)) else None
        if span and (place < len(likely) or weight(_letters(message.text[slice(*span)])) >= fewest):
            return message
    return named[0] if named else None

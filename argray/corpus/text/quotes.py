"""Finding the passage of the parent that a commenter quoted.

Texts are compared by their letters and digits alone, so case, spacing and punctuation may differ.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from argray.corpus.messages import Message, Quote
from argray.corpus.text.sentences import Span

SURE_LETTERS = 14
"""A shorter quote must be whole words that the parent has only once."""
FEWEST_LETTERS = 7
_MOST_PIECES = 40
_ANCHOR = 16
_LARGEST_GAP = 20
"""Letters. Quoted lines that lie further apart in the parent are separate passages."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_CUT = re.compile(r"\.\s?\.(?:\s?\.)*|…|\[[^\[\]]{0,40}\]")
_CLOSING = re.compile(r"[.?!…,;:%\"'”’)\]。？！]{0,6}")
_OPENING = "\"'“‘([$£€¿¡"


def _letters(text: str) -> str:
    return "".join(word.casefold() for word in _WORD.findall(text))


class _Parent:
    def __init__(self, text: str) -> None:
        words = list(_WORD.finditer(text))
        folded = [word[0].casefold() for word in words]
        self.letters = "".join(folded)
        self.spans = [word.span() for word in words]
        self.starts = [0, *accumulate(map(len, folded))]

    def word_at(self, letter: int) -> int:
        return bisect_right(self.starts, letter) - 1

    def find(self, piece: str, after: int = 0) -> Span | None:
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
        if len(letters) < FEWEST_LETTERS or self.letters.count(letters) != 1:
            return None
        start = self.letters.index(letters)
        span = start, start + len(letters)
        return span if all(self.starts[self.word_at(edge)] == edge for edge in span) else None

    def find_line(self, line: str) -> Span | None:
        whole = _letters(line)
        if len(whole) < SURE_LETTERS:
            return self.find_short(whole)
        if whole in self.letters:
            return self.find(whole)
        pieces = [letters for piece in _CUT.split(line)[:_MOST_PIECES] if (letters := _letters(piece))]
        if sum(map(len, pieces)) < SURE_LETTERS or max(map(len, pieces)) < FEWEST_LETTERS:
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
    """The last line that the parent has, with the lines that lead up to it there too."""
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
    """Where `parent_text` has the quote. None if it is from elsewhere, or too short to be sure.

    Of a quote made of several passages, this is the last, which the reply follows.
    """
    lines = [line for line in quote.split("\n") if _WORD.search(line)][-_MOST_PIECES:]
    parent = _index(parent_text)
    whole = _letters(quote)
    if len(lines) > 1 and len(whole) >= SURE_LETTERS and whole in parent.letters:
        lines = [quote]
    if not (passage := _passage(lines, parent)):
        return None
    (first_letter, end_letter), first, last = passage
    start = parent.spans[parent.word_at(first_letter)][0]
    end = parent.spans[parent.word_at(end_letter - 1)][1]
    if start and first[0] in _OPENING and parent_text[start - 1] in _OPENING:
        start -= 1
    if not last[-1].isalnum() and (closing := _CLOSING.match(parent_text, end)):
        end = closing.end()
    return start, end


def quoted_message(quote: Quote, earlier: Sequence[Message]) -> Message | None:
    """Of the messages, oldest first, the last whose own words hold the quote."""
    return next((each for each in reversed(earlier[-200:]) if match_quote(quote.text, each.text)), None)

"""Tells the line breaks that a writer meant from those that only wrap a sentence."""

import re
from collections.abc import Sequence
from itertools import pairwise

LIST_ITEM = re.compile(r"(?:[-+*•]|\d{1,3}[.)])\s|•")

_NARROWEST, _WIDEST, _RAGGED = 55, 100, 8
"""Programs wrap lines at between 55 and 100 characters, and people up to 8 characters sooner."""
_STOP = re.compile(r"[.?!…。？！।؟۔։።][\"'”’)\]]*(?:\s|$)")
_UNFINISHED = re.compile(r"(?:[(，、]|\b(?:the|a|an|and|or|but|than|because|my|your|our|their))$")


def _fills(line: str, following: str, width: int) -> bool:
    """Whether a line is so long that the next line's first word would not have fitted on it."""
    room = width - _RAGGED - len(line)
    return len(line) >= _NARROWEST and width <= _WIDEST and room <= len(following.partition(" ")[0])


def flowed(lines: Sequence[str], after_stop: str = "\n") -> str:
    """Join one paragraph's lines, none of them blank, with a space for each break that only wraps.

    Prose has capitals and stops. Chat has neither, and there each line is a sentence.
    """
    if len(lines) < 2:
        return "".join(lines)
    width = max(map(len, lines))
    full = [_fills(line, following, width) for line, following in pairwise(lines)]
    punctuated = any(map(_STOP.search, lines))
    wrapped = punctuated or (len(full) > 2 and all(full))
    prose = punctuated and next(filter(str.isalpha, lines[0]), "").isupper()
    pieces = [lines[0]]
    for (line, following), is_full in zip(pairwise(lines), full, strict=True):
        goes_on = following[0].islower() and not line.isupper() and (prose or line[-1] == ",")
        wraps = goes_on or (wrapped and is_full) or _UNFINISHED.search(line, len(line) - 8)
        if wraps and not LIST_ITEM.match(following):
            pieces += " ", following
        else:
            pieces += after_stop if line[-1] in ".?!" else "\n", following
    return "".join(pieces)

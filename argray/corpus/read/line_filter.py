"""Ruling out the lines of other subreddits from a block's bytes, with no step of Python for each."""

import re
from collections.abc import Iterable

import numpy as np

from argray.corpus.read.lines import find_all

_KEY = b'"subreddit"'
_WINDOW = 48
"""The bytes that are read from a key on. A field that is longer has its line parsed."""


def _windows(block: bytes, starts: np.ndarray) -> memoryview:
    """Join the bytes that follow each start. A window that would pass the block's end is moved back."""
    every = np.ndarray(len(block) - _WINDOW + 1, f"V{_WINDOW}", block, strides=(1,))
    joined = every[np.minimum(starts, len(every) - 1)].view(np.uint8)
    joined[_WINDOW - 1 :: _WINDOW] = ord("\n")  # so that no match runs on into the next window
    return joined.data


class LineFilter:
    """A line is ruled out only if it looks like an object, and its one `subreddit` plainly names another.

    Whatever is in doubt is left to the parser: damage, nested messages, and a name with escapes or a prefix.
    """

    def __init__(self, subreddits: Iterable[str]) -> None:
        names = b"|".join(re.escape(name.encode(errors="replace")) for name in subreddits)
        self._unless_other = re.compile(rb'%b(?! *+: *+"(?!(?i:%b)")[\w.-]++")' % (_KEY, names))

    def __call__(self, block: bytes, ends: np.ndarray) -> list[int]:
        """Return the indices of the lines to parse, given the offset of each one's line feed."""
        codes, keys = np.frombuffer(block, np.uint8), find_all(block, _KEY)
        lines = ends.searchsorted(keys)
        chosen = np.bincount(lines, minlength=len(ends)) != 1
        chosen[0] |= block[0] != ord("{")
        chosen[1:] |= codes[ends[:-1] + 1] != ord("{")
        chosen |= codes[ends - 1 - (codes[ends - 1] == ord("\r"))] != ord("}")
        for match in self._unless_other.finditer(_windows(block.ljust(_WINDOW), keys)):
            chosen[lines[match.start() // _WINDOW]] = True
        return chosen.nonzero()[0].tolist()

"""The form that every markup is read into, and the text and quotes that it makes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from argray.corpus.messages import Quote

_BLANK = " \n\u200c\u200d\u200e\u200f\u2800\u3164\ufe0f"
ADDRESSES = re.compile(r"(?:(?:(?:[-*•]|\[?\d{1,3}[.)\]]) ?)?<?(?:https?://|www\.)\S++\s?)++")
CELL = re.compile(r"(?![-*•] |\d{1,3}[.)] )\S{1,20}(?: \S{1,20}){0,3}(?<![.?!:;,…。？！：])")
"""Matches a few words with no stop, such as a table's cell, which Outlook's plain text makes a paragraph."""
_WORD = re.compile(r"[^\W_]+")

Aside = Literal["attribution_words", "signature_words", "hidden_words"]
"""These name the counts of words that are neither a message's own nor a quote."""


class Source(NamedTuple):
    """This holds the post and the author that the markup names for a quote."""

    of: str | None = None
    author: str | None = None


UNNAMED = Source()

Paragraph = tuple[str, Source | None]
"""A paragraph is its lines, none of them blank, and a source that is None for the writer's own words."""


def leave_out(text: str, why: Aside, noted: Counter[str]) -> None:
    """Count in `noted` the words of a text that is dropped, under the reason `why`."""
    if words := len(_WORD.findall(text)):
        noted[why] += words


def with_runs_joined(
    paragraphs: Iterable[Paragraph], kind: re.Pattern[str], fewest: int
) -> Iterator[Paragraph]:
    """Make one paragraph of `fewest` or more of the writer's own in a row that are wholly of this kind."""
    for are_alike, run in groupby(paragraphs, lambda one: not one[1] and bool(kind.fullmatch(one[0]))):
        some = list(run)
        if are_alike and len(some) >= fewest:
            some = [("\n".join(words for words, _ in some), None)]
        yield from some


def assemble(paragraphs: Iterable[Paragraph], title: str) -> tuple[str, tuple[Quote, ...]]:
    """Join paragraphs into own text and quotes. Quoted ones in a row from one source are one quote."""
    own = [title] if title else []
    offset = len(title) + 2 if title else 0
    quoted: list[tuple[list[str], int, Source]] = []
    for words, source in paragraphs:
        if not words.strip(_BLANK):
            continue
        if source is None:
            own.append(words)
            offset += len(words) + 2
        elif quoted and quoted[-1][1:] == (offset, source):
            quoted[-1][0].append(words)
        else:
            quoted.append(([words], offset, source))
    text = "\n\n".join(own)
    if not quoted:
        return text, ()
    return text, tuple(Quote("\n\n".join(some), min(at, len(text)), *source) for some, at, source in quoted)

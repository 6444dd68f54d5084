"""Plain text, where only `>` at the start of a line means anything. HTML, BBCode and mail end here too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from argray.corpus.text.characters import visible
from argray.corpus.text.markups.attribution import attribution
from argray.corpus.text.markups.paragraphs import UNNAMED, Paragraph, Source, leave_out
from argray.corpus.text.markups.wrapping import LIST_ITEM, flowed

NEVER_A_QUOTE = r">>\d+(?![\w%]|[.)] )|>+(?:[_.-]+[<>]|[:;][-']?[()DP3](?!\w)|=|<(?!\w))"
"""This matches a `>` that starts a post's number, a face or a sign, as in `>>12`, `>:(` or `>=`."""
AMOUNT = r">[$€£]?\d(?!\d?[.)] )"
"""This matches a `>` that means more than, as in `>50%` or `>$10`."""

_APP_SIGNATURE = re.compile(r"Sent from my .{1,40} using Tapatalk.{0,10}")
_MARKS = re.compile(rf"(?!{NEVER_A_QUOTE}|{AMOUNT})\\?>(?: ?>)*")


class Line(NamedTuple):
    text: str
    source: Source | None = None
    literal: bool = False
    """Whether the line is code, in which `>` is a character and every break is meant."""


class _Block(NamedTuple):
    lines: list[str]
    source: Source | None
    depth: int
    literal: bool


def lines_of(pieces: Iterable[Line]) -> Iterator[Line]:
    """Join the pieces of text that lie between tags into whole lines."""
    for kind, some in groupby(pieces, lambda piece: piece[1:]):
        yield from (Line(line, *kind) for line in "".join(piece.text for piece in some).split("\n"))


def _blocks(lines: Iterable[Line]) -> Iterator[_Block]:
    """End a block where the quoting changes and, outside code, at a blank line or before a list item."""
    block = None
    for text, source, literal in lines:
        text, depth = " ".join(text.split()), 0
        if not literal and (marks := _MARKS.match(text)):
            text, depth = text[marks.end() :].lstrip(), marks[0].count(">")
        breaks = not literal and (not text or LIST_ITEM.match(text))
        if block and (breaks or block[1:] != (source, depth, literal)):
            yield block
            block = None
        if text:
            block = block or _Block([], source, depth, literal)
            block.lines.append(text)
    if block:
        yield block


def paragraphs_of(lines: Iterable[Line], noted: Counter[str], in_mail: bool = False) -> Iterator[Paragraph]:
    """Group lines into paragraphs of own text and quotes, without attributions and app signatures."""
    blocks, introduced = list(_blocks(lines)), UNNAMED
    if blocks and _APP_SIGNATURE.fullmatch(blocks[-1].lines[-1]):
        leave_out(blocks[-1].lines.pop(), "signature_words", noted)
    levels = [block.depth + (block.source is not None) for block in blocks]
    for (some, source, _, literal), level, following in zip(blocks, levels, [*levels[1:], 0], strict=False):
        if level and source in (None, UNNAMED):
            source = introduced
        if following > level and not in_mail and (found := attribution(some)):
            leave_out(" ".join(some[-found[0] :]), "attribution_words", noted)
            some = some[: -found[0]]
            introduced = introduced if level else found[1]
        elif not level:
            introduced = UNNAMED
        if literal or (level and not in_mail):  # each line that is quoted by hand may be another passage
            yield "\n".join(some), source
        else:
            yield " ".join(some) if level else flowed(some), source


def read(text: str, noted: Counter[str]) -> Iterator[Paragraph]:
    """Parse plain text into paragraphs of own text and `>` quotes."""
    return paragraphs_of(map(Line, visible(text).split("\n")), noted)

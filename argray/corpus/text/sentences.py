"""Paragraphs and sentences of a clean text, as offsets."""

import re
from collections.abc import Callable, Iterator

from argray.corpus.text.characters import with_one_pseudonym
from argray.corpus.text.stops import stops

Span = tuple[int, int]
Rule = Callable[[str], Iterator[int]]
"""A rule finds where each sentence of a paragraph ends, except the last."""

LONGEST_SENTENCE = 600
"""A run of more characters than this with no full stop is cut between words."""

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n\s*")
_WORD = re.compile(r"[^\W\d_]")


def _trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    stripped = piece.lstrip()
    start += len(piece) - len(stripped)
    return start, start + len(stripped.rstrip())


def paragraph_spans(text: str) -> list[Span]:
    spans, start = [], 0
    for gap in _PARAGRAPH_BREAK.finditer(text):
        spans.append(_trim(text, start, gap.start()))
        start = gap.end()
    spans.append(_trim(text, start, len(text)))
    return [(start, end) for start, end in spans if start < end]


def _cut_long(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > LONGEST_SENTENCE:
        space = text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
        cut = space if space > 0 else start + LONGEST_SENTENCE
        yield start, cut
        start = cut
    yield start, end


def sentence_spans(text: str, paragraph: Span, rule: Rule = stops) -> list[Span]:
    """The sentences of one paragraph. A piece with no letter, such as `1.`, joins the next."""
    offset, text = paragraph[0], with_one_pseudonym(text[slice(*paragraph)])
    start, searched, end, pieces = 0, 0, len(text), []
    for stop in rule(text):
        if _WORD.search(text, searched, stop):
            pieces.append((start, stop))
            start = stop
        searched = stop
    if pieces and not _WORD.search(text, start, end):
        start = pieces.pop()[0]
    pieces.append((start, end))
    trimmed = (_trim(text, *part) for piece in pieces for part in _cut_long(text, *piece))
    return [(offset + start, offset + end) for start, end in trimmed if start < end]


def all_sentence_spans(text: str, rule: Rule = stops) -> list[Span]:
    return [span for paragraph in paragraph_spans(text) for span in sentence_spans(text, paragraph, rule)]

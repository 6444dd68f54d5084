"""Paragraphs and sentences of a clean text, as offsets."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

LONGEST_SENTENCE = 600
"""Characters. A longer run with no full stop is cut between words."""

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n\s*")
_ABBREVIATIONS = ("mr", "mrs", "ms", "dr", "prof", "st", "vs", "e.g", "i.e", "eg", "ie", "u.s", "u.k", "cf")
_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
_SENTENCE_BREAK = re.compile(
    r"\n"
    # Many people type in lower case, so a capital is needed only where a stop is often no end.
    rf"|[.?!](?<!\.\.)(?<!etc\.)(?i:{_NOT_ABBREVIATED})(?=\s)"
    r"|(?:[.…]|[.?!…][\"'”’)\]]{1,2})(?=[^\S\n][\"“(]?[A-Z])" + rf"(?i:{_NOT_ABBREVIATED})"
    r"|[。？！]"
)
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


def sentence_spans(text: str, paragraph: Span) -> list[Span]:
    """The sentences of one paragraph. A piece with no letter, such as `1.`, joins the next."""
    start, end = paragraph
    pieces = []
    searched = start
    for stop in _SENTENCE_BREAK.finditer(text, start, end):
        if _WORD.search(text, searched, stop.end()):
            pieces.append((start, stop.end()))
            start = stop.end()
        searched = stop.end()
    if pieces and not _WORD.search(text, start, end):
        start = pieces.pop()[0]
    pieces.append((start, end))
    trimmed = (_trim(text, *part) for piece in pieces for part in _cut_long(text, *piece))
    return [(start, end) for start, end in trimmed if start < end]


def all_sentence_spans(text: str) -> list[Span]:
    return [span for paragraph in paragraph_spans(text) for span in sentence_spans(text, paragraph)]

"""What a model is shown of a labelled row, and when its answer is right."""

import re
from collections.abc import Iterable

import numpy as np

from argray.corpus.text.sentences import Span, paragraph_spans
from argray.tasks.pairs.data.rows import Labelled, Unquoted
from argray.tasks.pairs.linker import Reply

# Marking has its own sentence splitter, so that figures stay comparable when the product's changes.
_MARK_BREAK = re.compile(r'(?<=[.?!])\s+(?=["(]?[A-Z])|\n+')


def marked_pieces(text: str) -> list[Span]:
    """Cut a text at punctuation into the spans that are the units of scoring."""
    edges = [0, *(edge for gap in _MARK_BREAK.finditer(text) for edge in gap.span()), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def overlaps(piece: Span, spans: Iterable[Span | None]) -> bool:
    return any(span and piece[0] < span[1] and span[0] < piece[1] for span in spans)


def main_claim(labelled: Span | None, scope: str | None, chosen: Span, first: Span) -> Span:
    """Return the parent's main claim, which stands for the parent as a whole when an answer is marked.

    Where the label names none, an answer of the whole parent is held to the claim that it chose, and an
    answer of a sentence to the parent's first one. That gives about the accuracy that labelled claims give.
    """
    return labelled or (chosen if scope == "message" else first)


def is_right(row: Labelled, first_character: int, scope: str = "sentence") -> bool:
    """Whether an answer matches the label. A chosen sentence is known by its first character's offset."""
    label, main = (row.scope, row.main_span) if isinstance(row, Unquoted) else ("sentence", None)
    pieces = marked_pieces(row.parent)
    chosen = next(((start, end) for start, end in pieces if start <= first_character < end), (0, 0))
    main = main_claim(main, scope, chosen, pieces[0])
    if scope != "sentence":
        return scope == label or (scope == "message" and overlaps(main, row.target_spans))
    return overlaps(chosen, [*row.target_spans, main if label == "message" else None])


def reply_paragraph(row: Labelled) -> Span:
    """Return the span of the comment's paragraph that holds the labelled reply."""
    return next(span for span in paragraph_spans(row.comment) if span[1] > row.reply_span[0])


def as_reply(row: Labelled) -> Reply:
    """Return all that a model may see of a row, with the labelled paragraph as the wanted one."""
    return Reply(row.parent, row.comment, row.parent_kind, reply_paragraph(row).__eq__)


def rank_probabilities(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the probability that the first right candidate stands at each rank, when ties fall at random."""
    probabilities = np.zeros(len(scores))
    if right.any():
        best = scores[right].max()
        above, tied, wanted = (scores > best).sum(), (scores == best).sum(), (scores[right] == best).sum()
        unfound = 1.0
        for place in range(tied - wanted + 1):
            probabilities[above + place] = unfound * wanted / (tied - place)
            unfound -= probabilities[above + place]
    return probabilities

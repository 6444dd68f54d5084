"""Labelled rows as the stance model is asked about them."""

from typing import NamedTuple

from argray.tasks.pairs.benchmarks.marks import reply_paragraph
from argray.tasks.pairs.data.stances import Row, StanceRow, labelled_stances
from argray.tasks.pairs.light.question import Question


class Example(NamedTuple):
    """A row as training sees it."""

    question: Question
    probabilities: tuple[float, ...]
    """The labelled probability of each of `STANCES`."""
    source: str
    thread: str


def question_of(row: Row) -> Question:
    """Return the row's question about its labelled target, or else about the parent's main claim."""
    if isinstance(row, StanceRow):
        return Question.between(row.quotation, row.reply)
    target = next(iter(row.target_spans), row.main_span) or (0, len(row.parent))
    return Question(row.parent, target, row.comment, reply_paragraph(row), row.parent_kind)


def example_of(row: Row, source: str) -> Example:
    return Example(question_of(row), tuple(labelled_stances(row).tolist()), row.forum or source, row.thread)

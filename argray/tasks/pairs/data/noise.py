"""Noise in five-way and links rows."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from pydantic import BaseModel

from argray.evaluation.noise import Noise
from argray.evaluation.noise_sets import Noiser
from argray.tasks.pairs.data.reading import AnyRow, Row, placed
from argray.tasks.pairs.data.rows import Candidate, FiveWay, Labelled


def json_lines(rows: Sequence[BaseModel]) -> bytes:
    return b"".join(row.model_dump_json(exclude_none=True).encode() + b"\n" for row in rows)


def _with_context(argument: str, context: str, noise: Noise, field: str) -> tuple[str, str]:
    """Add noise to an argument's context, and return the noisy argument and context."""
    if not argument.strip():
        return argument, noise.text(context, field)
    context, span = noise.in_context(*placed(argument, context), field)
    return context[slice(*span)], context


class _PairNoiser(Noiser[Row]):
    suffix = ".jsonl"

    def id(self, row: Row) -> str:
        return row.id

    def file(self, rows: Sequence[Row]) -> bytes:
        return json_lines(rows)


class FiveWayNoiser(_PairNoiser[FiveWay]):
    def noisy(self, row: FiveWay, noise: Noise) -> FiveWay:
        if noise.condition.kind == "least-similar":
            return row.model_copy(update={"selection": "least"}) if noise.strikes("least-similar") else row
        quotation, context = _with_context(row.quotation, row.quotation_context, noise, "quotation")
        replies = (
            _with_context(candidate.reply, candidate.context, noise, str(at))
            for at, candidate in enumerate(row.candidates)
        )
        candidates = tuple(Candidate(reply=reply, context=its_context) for reply, its_context in replies)
        return row.model_copy(
            update={"quotation": quotation, "quotation_context": context, "candidates": candidates}
        )

    def texts(self, row: FiveWay) -> list[str]:
        """Return the contexts of the quotation and the replies, which are what takes noise."""
        arguments = [
            (row.quotation, row.quotation_context),
            *((candidate.reply, candidate.context) for candidate in row.candidates),
        ]
        return [placed(*argument)[0] for argument in arguments]


class LinksNoiser(_PairNoiser[Labelled]):
    """The parent stays clean. Marking cuts it at punctuation, and longer pieces are easier to hit."""

    skipped: ClassVar[Mapping[str, str]] = {"least-similar": "Links data has no block selection."}

    def noisy(self, row: Labelled, noise: Noise) -> Labelled:
        comment, span = noise.in_context(row.comment, row.reply_span, "comment")
        return row.model_copy(update={"comment": comment, "reply_span": span})

    def texts(self, row: Labelled) -> list[str]:
        """Return the comment, which is the only text that takes noise."""
        return [row.comment]


def training_rows(rows: Sequence[AnyRow], names: Sequence[str], seed: int) -> list[AnyRow]:
    """Return the rows with noise for training: about half get one of the named noises."""
    links, five_way = LinksNoiser().training_row, FiveWayNoiser().training_row
    return [
        five_way(row, names, seed) if isinstance(row, FiveWay) else links(row, names, seed) for row in rows
    ]

"""Paragraphs with a codebook's answers: the file of `audit` and `label`, or plain pairs of texts."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, field_validator
from upath import UPath

from argray.codebook import Codebook
from argray.corpus.read.json_files import read_json_lines
from argray.errors import UserError
from argray.files import digest_value
from argray.tasks.pairs.data.reading import checked_row, is_json_lines

_Span = tuple[NonNegativeInt, NonNegativeInt]


class _Passages(BaseModel):
    parent: str
    comment: str
    quotation_span: _Span
    reply_span: _Span


class CodedRow(BaseModel):
    """A paragraph, the passage that it answers, and the answer to each code that is not blank."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str
    thread: str
    forum: str | None = None
    parent: str | None = None
    comment: str | None = None
    quotation: str
    reply: str
    codes: dict[str, str] = {}
    codebook: str | None = None
    """The digest of the codebook that the labeller followed."""
    labeller: str | None = None
    """A language model's mark. A person's row has none."""

    @field_validator("codes", mode="before")
    @classmethod
    def _as_text(cls, codes: Any) -> Any:
        if not isinstance(codes, dict):
            return codes
        return {name: str(answer) for name, answer in codes.items() if str(answer).strip()}

    @property
    def group(self) -> str:
        return self.thread

    @property
    def texts(self) -> tuple[str, ...]:
        """Return the texts by which a row that was trained on is recognised."""
        return self.parent or self.quotation, self.comment or self.reply

    def checked(self, codebook: Codebook, where: str) -> Self:
        """Return the row with its answers as the codebook spells them, or refuse it."""
        if self.codebook not in (None, codebook.digest):
            raise UserError(
                f"{where}: these labels were made for another codebook ({self.codebook}, and this one is "
                f"{codebook.digest}). A codebook's names and wording must be those that the labeller read."
            )
        answers = {}
        for name, typed in self.codes.items():
            if name not in codebook:
                raise UserError(f"{where}: {name} is none of the codebook's codes: {', '.join(codebook)}")
            if (answer := codebook[name].answer_for(typed)) is None:
                listed = ", ".join(codebook[name].answers)
                raise UserError(f"{where}: {typed!r} is none of the answers of {name}: {listed}")
            answers[name] = answer
        return self.model_copy(update={"codes": answers})


def first_fields(path: UPath, encoding: str) -> set[str]:
    """Return the fields of a file's first row, or none if it is not JSON Lines."""
    if not is_json_lines(path, encoding):
        return set()
    with closing(value for _, value in read_json_lines(path, encoding)) as values:
        return set(next(values, ()))


def _row(value: Any, number: int, where: str) -> CodedRow:
    if not isinstance(value, dict):
        raise UserError(f"{where}: expected a JSON object")
    value = {name: item for name, item in value.items() if item is not None}
    if "reply_span" in value:
        link = checked_row(_Passages, value, where)
        passages = {"quotation": (link.parent, link.quotation_span), "reply": (link.comment, link.reply_span)}
        for name, (text, (start, end)) in passages.items():
            if not start <= end <= len(text):
                raise UserError(f"{where}: {name}_span {[start, end]} is no passage of its message")
            value[name] = text[start:end]
    defaults = {"id": number, "thread": digest_value(value.get("quotation"))}
    return checked_row(CodedRow, defaults | value, where)


def read_rows(path: UPath, encoding: str = "utf-8") -> dict[str, CodedRow]:
    """Return each row under its file and line. One with no thread shares that of its quotation."""
    if not is_json_lines(path, encoding):
        raise UserError(
            f"{path}: expected JSON Lines with codes, such as the labels.jsonl.gz that `argray label` and "
            "`argray audit --labels` write"
        )
    places = ((f"{path}, line {number}", number, value) for number, value in read_json_lines(path, encoding))
    return {where: _row(value, number, where) for where, number, value in places}


def merged(rows: Iterable[CodedRow]) -> list[CodedRow]:
    """Keep each link once, if it has a code. A person's answer comes before a model's, then the first."""
    found: dict[tuple[str, str, str], CodedRow] = {}
    for row in sorted((row for row in rows if row.codes), key=lambda row: bool(row.labeller)):
        first = found.setdefault(key := (row.id, row.thread, row.reply), row)
        if row.codes.keys() - first.codes.keys():
            filled = {"codes": row.codes | first.codes, "labeller": first.labeller or row.labeller}
            found[key] = first.model_copy(update=filled)
    return list(found.values())

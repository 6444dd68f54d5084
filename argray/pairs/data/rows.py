"""The rows of links data and five-way data."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, model_validator

from argray.corpus.messages import Kind

ParentKind = Annotated[Kind, BeforeValidator(lambda value: str(value).strip().lower())]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Link(_Row):
    """A paragraph of `comment` that followed a quote of `parent`."""

    id: str
    thread: str
    parent_kind: ParentKind = "comment"
    parent: str
    comment: str
    reply_span: tuple[NonNegativeInt, NonNegativeInt]
    quoted_span: tuple[NonNegativeInt, NonNegativeInt]

    @property
    def reply(self) -> str:
        return self.comment[slice(*self.reply_span)]

    @property
    def quotation(self) -> str:
        return self.parent[slice(*self.quoted_span)]

    @model_validator(mode="after")
    def _spans_hold_text(self) -> Self:
        if self.reply_span[1] > len(self.comment) or not self.reply.strip():
            raise ValueError(f"reply_span {list(self.reply_span)} is no passage of the comment")
        if self.quoted_span[1] > len(self.parent) or not self.quotation.strip():
            raise ValueError(f"quoted_span {list(self.quoted_span)} is no passage of the parent")
        return self


class Candidate(_Row):
    reply: str
    context: str = ""


class FiveWay(_Row):
    """A quotation and some replies, of which number `answer` answers it."""

    id: str
    thread: str
    parent_kind: ParentKind = "comment"
    quotation: str
    quotation_context: str = ""
    candidates: Annotated[tuple[Candidate, ...], Field(min_length=2)]
    answer: NonNegativeInt
    selection: Literal["most", "least", "random", "none"] | None = None
    """Overrides the model's choice of context blocks, in a noisy test set."""

    @model_validator(mode="after")
    def _answer_is_a_candidate(self) -> Self:
        if self.answer >= len(self.candidates):
            raise ValueError(f"answer is {self.answer}, and must be from 0 to {len(self.candidates) - 1}")
        return self

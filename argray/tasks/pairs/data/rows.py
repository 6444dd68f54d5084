"""The rows of links data, unquoted links and five-way data."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, model_validator

from argray.corpus.messages import Kind
from argray.corpus.text.sentences import Span

ParentKind = Annotated[Kind, BeforeValidator(lambda value: str(value).strip().lower())]
Scope = Literal["sentence", "message", "none"]
"""What a paragraph answers: one sentence of its parent, the parent as a whole, or nothing that it says."""
SCOPES: tuple[Scope, ...] = ("sentence", "message", "none")
Stance = Literal["agree", "disagree", "neutral"]
STANCES: tuple[Stance, ...] = ("agree", "disagree", "neutral")
"""In the order of every array of probabilities."""
_Span = tuple[NonNegativeInt, NonNegativeInt]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class _ThreadRow(_Row):
    id: str
    thread: str

    @property
    def group(self) -> str:
        """Return the row's thread, by which training and dev data are kept apart."""
        return self.thread


class _Paragraph(_ThreadRow):
    """A labelled paragraph of `comment`: the one that holds `reply_span`."""

    forum: str | None = None
    """Training weights the forums so that none rules."""
    parent_kind: ParentKind = "comment"
    parent: str
    comment: str
    reply_span: _Span

    @property
    def reply(self) -> str:
        return self.comment[slice(*self.reply_span)]

    @property
    def texts(self) -> tuple[str, ...]:
        """Return the parent and the comment, by which a row that was trained on is recognised."""
        return self.parent, self.comment

    def _check(self, spans: Iterable[tuple[str, Span]]) -> Self:
        """Refuse a span that lies outside its message or holds no text."""
        if self.reply_span[1] > len(self.comment) or not self.reply.strip():
            raise ValueError(f"reply_span {list(self.reply_span)} is no passage of the comment")
        for name, (start, end) in spans:
            if end > len(self.parent) or not self.parent[start:end].strip():
                raise ValueError(f"{name} {[start, end]} is no passage of the parent")
        return self


class Link(_Paragraph):
    """A paragraph that followed a quote of `parent`."""

    quoted_span: _Span

    @property
    def quotation(self) -> str:
        return self.parent[slice(*self.quoted_span)]

    @property
    def target_spans(self) -> tuple[Span, ...]:
        """Return the passages of the parent that the paragraph answers: just the quoted one."""
        return (self.quoted_span,)

    @model_validator(mode="after")
    def _spans_hold_text(self) -> Self:
        return self._check([("quoted_span", self.quoted_span)])


class Unquoted(_Paragraph):
    """A paragraph that quoted nothing, with what a reader says that it answers."""

    scope: Scope
    target_spans: tuple[_Span, ...] = ()
    """A link to any of these passages is right."""
    main_span: _Span | None = None
    """The parent's main claim or question."""
    stance: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _scope_follows_targets(cls, values: Any) -> Any:
        """Default `scope` to `sentence` if the row has target spans, and to `none` otherwise."""
        return {"scope": "sentence" if values.get("target_spans") else "none"} | values

    @model_validator(mode="after")
    def _spans_hold_text(self) -> Self:
        if self.scope == "sentence" and not self.target_spans:
            raise ValueError("scope is 'sentence', so target_spans needs a passage")
        if not self.parent.strip():
            raise ValueError("parent has no text")
        main = [("main_span", self.main_span)] if self.main_span else []
        return self._check([*(("target_spans", span) for span in self.target_spans), *main])


Labelled = Link | Unquoted


class Candidate(_Row):
    reply: str
    context: str = ""


class FiveWay(_ThreadRow):
    """A quotation and some replies, of which number `answer` answers it."""

    forum: str | None = None
    parent_kind: ParentKind = "comment"
    quotation: str
    quotation_context: str = ""
    candidates: Annotated[tuple[Candidate, ...], Field(min_length=2)]
    answer: NonNegativeInt
    selection: Literal["most", "least", "random", "none"] | None = None
    """This overrides the model's choice of context blocks, in a noisy test set."""

    @property
    def texts(self) -> tuple[str, ...]:
        """Return the contexts of the quotation and replies, to recognise a row that was trained on."""
        replies = (candidate.context or candidate.reply for candidate in self.candidates)
        return self.quotation_context or self.quotation, *replies

    @model_validator(mode="after")
    def _answer_is_a_candidate(self) -> Self:
        if self.answer >= len(self.candidates):
            raise ValueError(f"answer is {self.answer}, and must be from 0 to {len(self.candidates) - 1}")
        return self

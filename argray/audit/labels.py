"""One labeller's label of a link: how a prediction is marked by it, and its row of training data."""

import gzip
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import pandas as pd

from argray.audit.exchange import LinkToLabel
from argray.codebook import Codebook, code_field
from argray.corpus.text.sentences import Span
from argray.tasks.pairs.benchmarks.marks import main_claim, overlaps
from argray.tasks.pairs.data.rows import Scope

MODEL_MARK = "model:"
"""What comes before a language model's name wherever a labeller is named."""


class Label(NamedTuple):
    exchange: LinkToLabel
    scope: Scope | None
    targets: tuple[int, ...]
    """The numbers of the parent's sentences that the reply answers, from 1."""
    main: int | None
    stance: str | None
    codes: Mapping[str, str] = {}
    """The answer to each code that is not blank."""
    model: str | None = None
    """The language model that gave the label. None means a person."""

    @property
    def given(self) -> dict[str, str]:
        """Return what is labelled, under `scope`, `stance` and each code's field."""
        codes = {code_field(name): answer for name, answer in self.codes.items()}
        return {
            field: said
            for field, said in ({"scope": self.scope, "stance": self.stance} | codes).items()
            if said
        }

    def filled_from(self, other: Self) -> Self:
        """Return this label with another's answers where it has none. A stance goes with its target."""
        own = self if self.scope or (self.stance and not other.scope) else other
        return own._replace(codes={**other.codes, **self.codes})

    @property
    def target_spans(self) -> tuple[Span, ...]:
        return tuple(self.exchange.parent.spans[number - 1] for number in self.targets)

    @property
    def main_span(self) -> Span | None:
        """Return the span of the parent's main sentence, if it is labelled or is the only one."""
        sentences = self.exchange.parent.spans
        if self.main:
            return sentences[self.main - 1]
        return sentences[0] if len(sentences) == 1 else None

    def accepts(self, scope: str | None, passages: Sequence[Span]) -> bool:
        """Whether a prediction is right by this label, as `evaluate` marks it.

        A passage must overlap a target sentence. The main sentence and the whole parent count as the same.
        """
        first = next(iter(self.exchange.parent.spans), (0, 0))
        main = main_claim(self.main_span, scope, passages[0] if passages else first, first)
        if scope != "sentence":
            return scope == self.scope or (scope == "message" and overlaps(main, self.target_spans))
        accepted = (main,) if self.scope == "message" else self.target_spans
        return any(overlaps(passage, accepted) for passage in passages)

    def as_row(self, quotation_span: Span, codebook: Codebook) -> dict[str, Any]:
        """Return the label as a row of unquoted links, with its codes. What is not labelled is left out."""
        link = self.exchange
        row: dict[str, Any] = {"id": link.id, "thread": link.thread, "parent_kind": link.parent.kind}
        row |= {"parent": link.parent.text, "comment": link.comment.text, "reply_span": link.reply_span}
        row |= {"quotation_span": quotation_span, "stance": self.stance}
        if self.scope:
            row |= {"scope": self.scope, "target_spans": self.target_spans, "main_span": self.main_span}
        if codebook:
            row |= {"codes": dict(self.codes), "codebook": codebook.digest}
        row["labeller"] = self.model and MODEL_MARK + self.model
        return {name: value for name, value in row.items() if value is not None}


def training_file(labels: Iterable[Label], links: pd.DataFrame, codebook: Codebook) -> bytes:
    """Return the labels that have a target or a code, as gzipped JSON Lines. A link's first label counts."""
    first: dict[str, Label] = {}
    for label in labels:
        if (label.scope or label.codes) and label.exchange.parent.spans:
            first[label.exchange.id] = first.get(label.exchange.id, label).filled_from(label)
    names = sorted(first)
    passages = links.loc[names, ["parent_start", "parent_end"]].to_numpy().tolist()
    rows = (first[name].as_row(passage, codebook) for name, passage in zip(names, passages, strict=True))
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    return gzip.compress("".join(lines).encode(), mtime=0)

"""One person's label of a link: how a prediction is marked by it, and its row of training data."""

import gzip
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from argray.audit.exchange import LinkToLabel
from argray.corpus.text.sentences import Span
from argray.tasks.pairs.benchmarks.marks import main_claim, overlaps
from argray.tasks.pairs.data.rows import Scope, Unquoted


class Label(NamedTuple):
    exchange: LinkToLabel
    scope: Scope | None
    targets: tuple[int, ...]
    """The numbers of the parent's sentences that the reply answers, from 1."""
    main: int | None
    stance: str | None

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

    def as_row(self) -> Unquoted:
        """Return the label as a row of unquoted-links training data."""
        link = self.exchange
        texts = {"parent_kind": link.parent.kind, "parent": link.parent.text, "comment": link.comment.text}
        answers = {name: getattr(self, name) for name in ("scope", "target_spans", "main_span", "stance")}
        place = {"id": link.id, "thread": link.thread, "reply_span": link.reply_span}
        return Unquoted.model_validate(place | texts | answers)


def training_file(labels: Iterable[Label]) -> bytes:
    """Return the labels that have a target as a gzipped file of unquoted links, for training."""
    rows = (label.as_row() for label in labels if label.scope and label.exchange.parent.spans)
    return gzip.compress(
        "".join(f"{row.model_dump_json(exclude_none=True)}\n" for row in rows).encode(), mtime=0
    )

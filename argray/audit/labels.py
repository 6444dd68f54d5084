"""One person's label of a link: how a prediction is marked by it, and its row of training data."""

import gzip
from collections.abc import Iterable
from typing import NamedTuple

from argray.audit.scored import Exchange
from argray.corpus.text.sentences import Span
from argray.pairs.data.rows import Scope, Unquoted


class Label(NamedTuple):
    exchange: Exchange
    scope: Scope | None
    targets: tuple[int, ...]
    """Sentence numbers, from 1."""
    main: int | None
    stance: str | None

    @property
    def target_spans(self) -> tuple[Span, ...]:
        return tuple(self.exchange.sentences[number - 1] for number in self.targets)

    @property
    def main_span(self) -> Span | None:
        """A parent's only sentence is its main one."""
        sentences = self.exchange.sentences
        if self.main:
            return sentences[self.main - 1]
        return sentences[0] if len(sentences) == 1 else None

    def accepts(self, scope: str | None, passages: Iterable[Span]) -> bool:
        """Whether a prediction is right by this label, as `evaluate` marks it.

        A passage must overlap a target sentence. The main sentence and the whole parent count as the same.
        """
        main = self.main_span
        if scope != "sentence":
            return scope == self.scope or (scope == "message" and main in self.target_spans)
        accepted = (main,) if main and self.scope == "message" else self.target_spans
        return any(start < b and a < end for start, end in passages for a, b in accepted)


def training_file(labels: Iterable[Label]) -> bytes:
    """Unquoted links, for `train` and `evaluate`. They need a target, and a parent with some text."""
    rows = (
        Unquoted.model_validate(
            {name: getattr(each, name) for name in ("scope", "target_spans", "main_span", "stance")}
            | vars(each.exchange)
        )
        for each in labels
        if each.scope and each.exchange.sentences
    )
    return gzip.compress(
        "".join(f"{row.model_dump_json(exclude_none=True)}\n" for row in rows).encode(), mtime=0
    )

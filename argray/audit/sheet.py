"""`sample.csv`, as it goes out to be labelled."""

import csv
import io
from collections.abc import Iterator, Sequence

from argray.audit.scored import Exchange
from argray.corpus.store.export import no_formula
from argray.corpus.text.sentences import paragraph_spans

COLUMNS = ("id", "parent", "reply", "target", "stance", "main", "context")
_LONGEST_CELL = 32_000
"""In UTF-16 units. Excel spills what is past 32,767 into rows of its own."""


def sentences(exchange: Exchange) -> list[str]:
    return [" ".join(exchange.parent[start:end].split()) for start, end in exchange.sentences]


def context(exchange: Exchange) -> Iterator[tuple[str, str]]:
    """The whole comment as it was written. Each part is a `quote`, the `reply` to label or `other`."""
    for start, end in paragraph_spans(exchange.comment):
        yield from (("quote", text) for before, text in exchange.quotes if start <= before < end)
        yield "reply" if start == exchange.reply_span[0] else "other", exchange.comment[start:end]


def _cell(text: str) -> str:
    kept = text.encode("utf-16-le")[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore")
    return no_formula(text if kept == text else f"{kept}… (audit.html has the rest)")


def cells(exchange: Exchange) -> list[str]:
    """In the order of `COLUMNS`."""
    parent = "\n".join(f"[{number}] {text}" for number, text in enumerate(sentences(exchange), 1))
    parts = [f"> {text}" if kind == "quote" else text for kind, text in context(exchange)]
    whole = "\n\n".join(parts) if len(parts) > 1 else ""
    return list(map(_cell, [exchange.id, parent, exchange.reply, "", "", "", whole]))


def sheet(exchanges: Sequence[Exchange]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *map(cells, exchanges)])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8

"""`sample.csv`, as it goes out to be labelled."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence

from argray.audit.exchange import LinkToLabel
from argray.codebook import SHEET_COLUMNS
from argray.corpus.store.export import no_formula

COLUMNS = SHEET_COLUMNS
_LONGEST_CELL = 32_000
"""The longest cell, in UTF-16 units. Excel spills what is past 32,767 into rows of its own."""
_MOST_REPEATED = 100_000
"""The characters of parent and context after which a comment's further rows refer to its first."""
_OPENING = 60


def _cell(text: str) -> str:
    """Cut a text to fit a spreadsheet's cell, and keep it from being run as a formula."""
    kept = text[:_LONGEST_CELL].encode("utf-16-le")[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore")
    return no_formula(text if kept == text else f"{kept}… (audit.html has the rest)")


def own_cells(exchange: LinkToLabel) -> list[str]:
    """Return a link's `id`, `parent` and `reply`."""
    return list(map(_cell, [exchange.id, exchange.parent.numbered, exchange.reply]))


def sheet_rows(exchanges: Sequence[LinkToLabel]) -> Iterator[list[str]]:
    """Yield cells in the order of `COLUMNS`. A long comment's rows do not each repeat all of its texts."""
    written, first = Counter[object](), dict[object, str]()
    for exchange in exchanges:
        (name, parent, reply), comment = own_cells(exchange), exchange.comment
        context = _cell(comment.as_written) if len(comment.parts) > 1 else ""
        first.setdefault(comment, exchange.id)
        if written[comment] > _MOST_REPEATED:
            parent, context = (
                f"{text[:_OPENING]}… (as in the row of {first[comment]})" if text[2 * _OPENING :] else text
                for text in (parent, context)
            )
        written[comment] += len(parent) + len(context)
        yield [name, parent, reply, "", "", "", context, "", exchange.check]


def sheet(exchanges: Sequence[LinkToLabel]) -> bytes:
    """Return `sample.csv` for these links, with the columns for labels empty."""
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *sheet_rows(exchanges)])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8

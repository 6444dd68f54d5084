"""`sample.csv`, as it goes out to be labelled, and as a language model has filled it."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from argray.audit.exchange import LinkToLabel
from argray.audit.labels import MODEL_MARK, Label
from argray.codebook import NO_CODES, SHEET_COLUMNS, Codebook
from argray.corpus.store.export import no_formula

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


def columns(codebook: Codebook = NO_CODES) -> list[str]:
    """Return the header. A codebook's wording, and then its codes, stand right after the reply."""
    at = SHEET_COLUMNS.index("codebook")
    return [*SHEET_COLUMNS[: at + bool(codebook)], *codebook, *SHEET_COLUMNS[at + 1 :]]


def _filled(label: Label) -> dict[str, str]:
    target = " ".join(map(str, label.targets)) or {"message": "whole", "none": "none"}.get(label.scope or "")
    cells = {"target": target, "stance": label.stance, "main": label.main, **label.codes}
    cells["labeller"] = label.model and MODEL_MARK + label.model
    return {name: _cell(str(cell)) for name, cell in cells.items() if cell}


def sheet_rows(
    exchanges: Sequence[LinkToLabel], codebook: Codebook = NO_CODES, labels: Mapping[str, Label] = {}
) -> Iterator[list[str]]:
    """Yield cells in the order of `columns`. A long comment's rows do not each repeat all of its texts."""
    written, first, header = Counter[object](), dict[object, str](), columns(codebook)
    wording = f"{_cell(codebook.in_words())}\n(codebook {codebook.digest})"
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
        cells = {"id": name, "parent": parent, "reply": reply, "codebook": wording, "context": context}
        cells |= {"check": exchange.check} | (_filled(labels[exchange.id]) if exchange.id in labels else {})
        yield [cells.get(column, "") for column in header]


def sheet(
    exchanges: Sequence[LinkToLabel], codebook: Codebook = NO_CODES, labels: Mapping[str, Label] = {}
) -> bytes:
    """Return `sample.csv` for these links. A link's cells for labels are empty unless `labels` has it."""
    text = io.StringIO()
    csv.writer(text).writerows([columns(codebook), *sheet_rows(exchanges, codebook, labels)])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8

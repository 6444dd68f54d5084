"""`audit.html`: the page on which an audit's sample is labelled."""

from collections.abc import Sequence
from typing import Any

from upath import UPath

from argray.audit import sheet
from argray.audit.exchange import LinkToLabel, Parent
from argray.corpus.text.sentences import paragraph_spans
from argray.files import digest_value
from argray.report.page import write_page


def _parent(parent: Parent) -> dict[str, Any]:
    """Return a parent message as the page's script reads it: its sentences and paragraph starts."""
    starts = {start for start, _ in paragraph_spans(parent.text)}
    opens = [start in starts for start, _ in parent.spans]
    return {"kind": parent.kind, "sentences": parent.sentences, "opens": opens}


def write_labelling_page(out: UPath, exchanges: Sequence[LinkToLabel]) -> None:
    """Write `audit.html`. It holds each parent, comment and cell once, and rows refer to them.

    The browser keeps a label under its row's `key`, so it outlasts a new draw and never meets another text.
    """
    parents, comments, cells = dict[Any, int](), dict[Any, int](), dict[str, int]()
    rows = [
        {
            "key": digest_value(sheet.own_cells(exchange)),
            "cells": [cells.setdefault(cell, len(cells)) for cell in row],
            "parent": parents.setdefault(exchange.parent, len(parents)),
            "comment": comments.setdefault(exchange.comment, len(comments)),
            "start": exchange.reply_span[0],
        }
        for exchange, row in zip(exchanges, sheet.sheet_rows(exchanges), strict=True)
    ]
    data = {
        "columns": sheet.columns(),
        "rows": rows,
        "cells": list(cells),
        "parents": list(map(_parent, parents)),
        "comments": [comment.parts for comment in comments],
    }
    write_page(out / "audit.html", "audit/labelling.html", {"run": {}, "data": data})

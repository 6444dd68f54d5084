"""`audit.html`: the page on which an audit's sample is labelled."""

from collections.abc import Sequence
from typing import Any

from upath import UPath

from argray.audit import sheet
from argray.audit.scored import Exchange
from argray.corpus.text.sentences import paragraph_spans
from argray.files import digest_value
from argray.report.page import write_page


def _row(exchange: Exchange) -> dict[str, Any]:
    """The browser keeps a label under `key`, so it outlasts a new draw and never meets another text."""
    starts, cells = {start for start, _ in paragraph_spans(exchange.parent)}, sheet.cells(exchange)
    return {
        "key": digest_value(cells[:3]),
        "cells": cells,
        "kind": exchange.parent_kind,
        "sentences": sheet.sentences(exchange),
        "opens": [start in starts for start, _ in exchange.sentences],
        "context": list(sheet.context(exchange)),
    }


def write_labelling_page(out: UPath, exchanges: Sequence[Exchange]) -> None:
    data = {"columns": sheet.COLUMNS, "rows": list(map(_row, exchanges))}
    write_page(out / "audit.html", "audit/labelling.html", {"run": {}, "data": data})

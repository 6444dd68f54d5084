"""`audit.html`: the page on which an audit's sample is labelled."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from upath import UPath

from argray.audit import sheet
from argray.audit.exchange import LinkToLabel, Parent
from argray.audit.labels import MODEL_MARK
from argray.codebook import NO_CODES, Codebook
from argray.corpus.store.export import no_formula
from argray.corpus.text.sentences import paragraph_spans
from argray.files import digest_value
from argray.report.page import write_page

_LETTERS = "abcdefghijkmnopqrtvwxyz"
"""The page has other uses for L, S and U."""


def _parent(parent: Parent) -> dict[str, Any]:
    """Return a parent message as the page's script reads it: its sentences and paragraph starts."""
    starts = {start for start, _ in paragraph_spans(parent.text)}
    opens = [start in starts for start, _ in parent.spans]
    return {"kind": parent.kind, "sentences": parent.sentences, "opens": opens}


def _codes(codebook: Codebook) -> list[dict[str, Any]]:
    """Return the codes as the page shows them. Each answer has a key of its own, while the keys last."""
    numbered = any(answer[-1].isdigit() for code in codebook.values() for answer in code.answers)
    digits = "" if numbered else "1234567890"  # the key 3 must never give the answer 1
    keys = chain(digits, _LETTERS, _LETTERS.upper(), (f"click-{number}" for number in count()))
    return [
        {
            "name": name,
            "key": "code-" + digest_value([name, code]),  # a reworded code starts with no labels
            "question": code.question,
            "choices": [(answer, meaning, next(keys)) for answer, meaning in code.answers.items()],
            "answers": list(code.answers),
            "cells": list(map(no_formula, code.answers)),
        }
        for name, code in codebook.items()
    ]


def write_labelling_page(out: UPath, exchanges: Sequence[LinkToLabel], codebook: Codebook = NO_CODES) -> None:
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
        for exchange, row in zip(exchanges, sheet.sheet_rows(exchanges, codebook), strict=True)
    ]
    data = {
        "columns": sheet.columns(codebook),
        "codes": _codes(codebook),
        "modelMark": MODEL_MARK,
        "rows": rows,
        "cells": list(cells),
        "parents": list(map(_parent, parents)),
        "comments": [comment.parts for comment in comments],
    }
    write_page(out / "audit.html", "audit/labelling.html", {"run": {}, "data": data, "codes": data["codes"]})

"""A spreadsheet's workbook, as the CSV that it would be saved as."""

import csv
import io
import re
from functools import lru_cache
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from argray.errors import UserError

ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TELLING_HEADER = re.compile(r"(?i)(?:.*[ _-])?(?:id|text|body|content|message|comment)\s*")
_EXACT_NUMBERS = 1e15
"""A spreadsheet keeps 15 digits of a number."""


def _cell(value: Any) -> Any:
    if not isinstance(value, float) or not value.is_integer():
        return value
    return int(value) if abs(value) < _EXACT_NUMBERS else f"{value:.14E}"


@lru_cache(maxsize=1)
def as_csv(content: bytes, where: str) -> bytes:
    """Convert the one sheet that holds a table, or all that have its header. Sheets of notes are left out."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
    except CalamineError as error:
        raise UserError(f"{where} is a damaged workbook, or one with a password: {error}") from None
    tables = {
        name: rows
        for name, rows in sheets.items()
        if any(
            len(row) > 1 and any(_TELLING_HEADER.fullmatch(str(cell)) for cell in row) for row in rows[:30]
        )
    } or {name: rows for name, rows in sheets.items() if rows}
    if len({tuple(rows[0]) for rows in tables.values()}) > 1:
        raise UserError(
            f"{where} has tables on the sheets {', '.join(tables)}. Save each as a file of its own."
        )
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for rows in tables.values() for row in rows)
    return text.getvalue().encode()

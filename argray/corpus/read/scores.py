"""Votes as files write them, where `1.000` may be one or a thousand."""

import re
from collections.abc import Iterable
from typing import Any

from argray.corpus.records import as_count

_THREE_DIGITS = re.compile(r"[-+−]?\d+[.,]\d{3}")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*")
_DECIMAL_POINT = re.compile(r"[-+−]?[\d,]*\.\d+")


class ScoreColumn:
    """Reads the scores of one file. A sample of them shows what a stop before three digits means."""

    def __init__(self, sample: Iterable[Any] = ()) -> None:
        cells = {cell.strip() for cell in sample if type(cell) is str and any(map(str.isdigit, cell))}
        ungrouped = [cell for cell in cells if not _GROUPED.fullmatch(cell)]
        self.has_three_decimals = bool(ungrouped) and all(map(_THREE_DIGITS.fullmatch, cells))
        self.has_dotted_thousands = bool(ungrouped) and not any(map(_DECIMAL_POINT.fullmatch, ungrouped))

    def count(self, value: Any) -> int | None:
        """Read a score. It is None if the value is no whole number, or could be read in two ways."""
        if type(value) is not str or not (grouped := _GROUPED.fullmatch(text := value.strip())):
            return as_count(value)
        if self.has_three_decimals:
            return as_count(text.replace(",", "."))
        if grouped[1] == "," or self.has_dotted_thousands or text.count(".") > 1:
            return as_count(text.replace(grouped[1], ""))
        return None

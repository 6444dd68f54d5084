"""A table of a report, and the same table as CSV and LaTeX."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from argray.corpus.store.export import no_formula
from argray.report.elements.latex import latex_table


@dataclass(frozen=True)
class Estimate:
    """A share with its interval, shown in percent."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, figure: Mapping[str, Any]) -> "Estimate":
        return cls(figure["value"], figure["low"], figure["high"])

    @property
    def holds_zero(self) -> bool:
        """Whether a difference of this size could be chance."""
        return self.low <= 0 <= self.high


class Fixed(float):
    """A number shown with as many decimals as the others of its column."""

    places: int

    def __new__(cls, value: float, places: int = 1) -> "Fixed":
        number = super().__new__(cls, round(value, places))
        number.places = places
        return number


Cell = str | int | float | Estimate | None


def percent(share: float) -> str:
    return f"{100 * share:z.1f}".replace("-", "−")


def counted(count: int, one: str, many: str = "") -> str:
    """Write a count with its noun in the singular or the plural, as in "1,200 links"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def shown(cell: Cell) -> str:
    """Format a cell as the text that a page or a LaTeX table shows."""
    match cell:
        case None:
            return ""
        case Estimate():
            return f"{percent(cell.value)} [{percent(cell.low)}, {percent(cell.high)}]"
        case Fixed():
            return f"{cell:.{cell.places}f}"
        case str() | bool():
            return str(cell)
        case int():
            return f"{cell:,}"
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"


@dataclass(frozen=True)
class ReportTable:
    name: str
    """The stem of its files."""
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def _holds(self, column: int, kind: type) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)

    @property
    def numeric(self) -> list[bool]:
        """Return for each column whether it holds no text."""
        return [not self._holds(column, str) for column in range(len(self.header))]

    def csv(self) -> bytes:
        """Return the table as CSV. An estimate takes three columns, in percent as on the page."""
        wide = [self._holds(column, Estimate) for column in range(len(self.header))]

        def spread(cell: Cell, is_wide: bool) -> list[Cell]:
            if isinstance(cell, Estimate):
                return [round(100 * share, 3) for share in (cell.value, cell.low, cell.high)]
            return [cell, None, None] if is_wide else [cell]

        text = io.StringIO()
        writer = csv.writer(text)
        ends = [("", " low", " high") if is_wide else ("",) for is_wide in wide]
        writer.writerow(
            no_formula(name + end)
            for name, suffixes in zip(self.header, ends, strict=True)
            for end in suffixes
        )
        for row in self.rows:
            writer.writerow(
                no_formula(part) for pair in zip(row, wide, strict=True) for part in spread(*pair)
            )
        return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to see UTF-8

    def latex(self) -> bytes:
        rows = [list(map(shown, row)) for row in self.rows]
        return latex_table(self.caption, self.header, rows, self.numeric).encode()

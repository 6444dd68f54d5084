"""A table of a report, and the same table as CSV and LaTeX."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from argray.corpus.store.export import no_formula

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"}
    # After a row's closing backslashes, LaTeX would read these two as options.
    | {"[": "{[}", "*": "{*}"}
)


_TITLES = {
    "p_at_1": "P@1",
    "mrr": "MRR",
    "recall_at_1": "R@1",
    "recall_at_3": "R@3",
    "link_accuracy": "Link accuracy",
    "calibration_error": "Calibration error",
    "stance_f1": "Stance F1",
    "stance_accuracy": "Stance accuracy",
    "share_agree": "Share that agrees",
    "share_disagree": "Share that disagrees",
    "share_neutral": "Share that is neutral",
    "valnov_f1": "Joint F1",
    "validity_f1": "Validity F1",
    "novelty_f1": "Novelty F1",
    "task_b_f1": "Task B F1",
}


@dataclass(frozen=True)
class Estimate:
    """A share with its interval, shown in percent."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, figure: Mapping[str, Any]) -> "Estimate":
        return cls(figure["value"], figure["low"], figure["high"])


class Fixed(float):
    """A number shown with as many decimals as the others of its column."""

    places: int

    def __new__(cls, value: float, places: int = 1) -> "Fixed":
        number = super().__new__(cls, round(value, places))
        number.places = places
        return number


Cell = str | int | float | Estimate | None


def metric_title(metric: str) -> str:
    return _TITLES.get(metric, metric.replace("_", " "))


def percent(share: float) -> str:
    return f"{100 * share:z.1f}".replace("-", "−")


def shown(cell: Cell) -> str:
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


def _for_latex(cell: Cell) -> str:
    return " ".join(shown(cell).split()).translate(_LATEX)


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files."""
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def _holds(self, column: int, kind: type) -> bool:
        return any(isinstance(row[column], kind) for row in self.rows)

    @property
    def numeric(self) -> list[bool]:
        return [not self._holds(column, str) for column in range(len(self.header))]

    def csv(self) -> bytes:
        """An estimate takes three columns, in percent as on the page."""
        wide = [self._holds(column, Estimate) for column in range(len(self.header))]

        def spread(cell: Cell, is_wide: bool) -> list[Cell]:
            if isinstance(cell, Estimate):
                return [round(100 * share, 3) for share in (cell.value, cell.low, cell.high)]
            return [cell, None, None] if is_wide else [cell]

        text = io.StringIO()
        writer = csv.writer(text)
        ends = [("", " low", " high") if is_wide else ("",) for is_wide in wide]
        writer.writerow(
            no_formula(name + end) for name, each in zip(self.header, ends, strict=True) for end in each
        )
        for row in self.rows:
            writer.writerow(
                no_formula(part) for pair in zip(row, wide, strict=True) for part in spread(*pair)
            )
        return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to see UTF-8

    def latex(self) -> bytes:
        def column(index: int) -> str:
            if self.numeric[index]:
                return "r"
            longest = max(len(shown(row[index])) for row in self.rows)
            return r"p{0.4\linewidth}" if longest > 50 else "l"

        header, *rows = (" & ".join(map(_for_latex, row)) + r" \\" for row in (self.header, *self.rows))
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering",
            r"\begin{tabular}{" + "".join(map(column, range(len(self.header)))) + "}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\caption{" + _for_latex(self.caption) + "}",
            r"\end{table}",
        ]
        return "\n".join([*lines, ""]).encode(errors="replace")

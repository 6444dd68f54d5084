"""A table of a report, and the same table as CSV and LaTeX."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from argray.corpus.store.export import no_formula
from argray.report.latex import latex_table

_TITLES = {
    "p_at_1": "P@1",
    "mrr": "MRR",
    "recall_at_1": "R@1",
    "recall_at_3": "R@3",
    "link_accuracy": "Link accuracy",
    "calibration_error": "Calibration error",
    "stance_f1": "Stance F1",
    "stance_accuracy": "Stance accuracy",
    "stance_calibration_error": "Stance calibration error",
    "share_agree": "Share that agrees",
    "share_disagree": "Share that disagrees",
    "share_neutral": "Share that is neutral",
    "valnov_f1": "Joint F1",
    "validity_f1": "Validity F1",
    "novelty_f1": "Novelty F1",
    "task_b_f1": "Task B F1",
}
_MEANINGS = {
    "p_at_1": "Precision at 1: how often the true reply is ranked first of the five candidates.",
    "mrr": "Mean reciprocal rank: 100 where the true reply is first, 50 where it is second, 33 where third, "
    "and so on, averaged.",
    "recall_at_1": "Recall at 1: how often the sentence that is ranked first lies in the passage that the "
    "commenter quoted. The model does not see the quote.",
    "recall_at_3": "Recall at 3: how often one of the first three sentences does.",
    "link_accuracy": "How often the link matches the label: a labelled sentence, the parent as a whole, or "
    "nothing. The parent's main sentence and the whole count as the same.",
    "calibration_error": "The mean gap between the model's confidence in its links and how often they are "
    "right, in five bins of equal size. Lower is better.",
    "stance_f1": "The mean of the F1 scores of agree, disagree and neutral, so a rare stance counts as much "
    "as a common one. A class's F1 is the harmonic mean of its precision and recall.",
    "stance_accuracy": "How often the stance matches the label.",
    "stance_calibration_error": "The mean gap between the probability of the chosen stance and how often it "
    "is right, in five bins of equal size. Lower is better.",
    "valnov_f1": "The mean of the F1 scores of the four classes that valid or not and novel or not make. A "
    "class's F1 is the harmonic mean of its precision and recall.",
    "validity_f1": "The mean of the F1 scores of the possible answers about validity.",
    "novelty_f1": "The mean of the F1 scores of the possible answers about novelty.",
    "task_b_f1": "The mean F1 in saying which of two conclusions is more valid, and which more novel.",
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


def meanings(metrics: Iterable[str]) -> dict[str, str]:
    """What each metric measures, by its title."""
    return {metric_title(metric): _MEANINGS[metric] for metric in metrics if metric in _MEANINGS}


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
        rows = [list(map(shown, row)) for row in self.rows]
        return latex_table(self.caption, self.header, rows, self.numeric).encode()

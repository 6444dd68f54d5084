"""The report of `label`."""

from collections.abc import Mapping
from typing import Any

from upath import UPath

from argray.report.elements.tables import Cell, Fixed, ReportTable
from argray.report.methods import blank_rows
from argray.report.page import write_page


def write_label_report(out: UPath, summary: Mapping[str, Any]) -> None:
    """Write `report.html` and its table, from what `summary.json` holds."""
    rows: list[list[Cell]] = [
        [question, answer, count, Fixed(100 * count / summary["labelled"]), summary["labeller"]]
        for question, counts in summary["answers"].items()
        for answer, count in counts.items()
    ]
    caption = "The language model's answers in the sample. No person has checked them."
    table = ReportTable("answers", caption, ["Question", "Answer", "Links", "Percent", "Labels by"], rows)
    context = {
        "answers": table,
        "blank": blank_rows(summary),
        "prompt": summary["provenance"]["llm"]["prompt"],
    }
    write_page(out / "report.html", "label.html", context | {"run": summary})

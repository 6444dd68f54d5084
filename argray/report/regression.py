"""The audit report's tables of regressions, and of the labels that narrower intervals would need."""

import math
import re
from collections.abc import Mapping
from typing import Any

from argray.report.elements.tables import Cell, Fixed, ReportTable, counted

Figures = Mapping[str, Any]


def regression_stem(number: int) -> str:
    return f"regression-{number + 1}" if number else "regression"


def _row(term: str, figures: Figures) -> list[Cell]:
    """Name a term as a paper would, and give as many decimals as its standard errors call for."""
    naive, fixed = figures["naive"] or {}, figures["corrected"] or {}
    smallest = min(one.get("se", 1) for one in (naive, fixed))
    places = min(8, max(3, 1 - math.floor(math.log10(smallest))))
    cells = [*map(naive.get, ("value", "se")), *map(fixed.get, ("value", "se", "low", "high"))]
    shown = [None if cell is None else Fixed(cell, places) for cell in cells]
    name = re.sub(r"\[T\.(.*?)\](?=:|$)", r" (\1)", re.sub(r"^I\(([^:]*)\)\[T\.True\]$", r"\1", term))
    return [name, *shown, Fixed(fixed["p"], 3) if fixed else None]


def regression_table(number: int, found: Figures) -> ReportTable:
    model = "Logistic regression, in log odds" if found["family"] == "logistic" else "Linear regression"
    caption = (
        f"{model}: {found['formula']}. Naive: by the model's answers on {counted(found['links'], 'link')} in "
        f"{counted(found['threads'], 'thread')}. Corrected: by {counted(found['n'], 'labelled link')} too, "
        "with its 95% interval from Low to High. "
    )
    caption += "Errors are clustered by thread." if found["threads"] > 1 else "Links count as independent."
    caption += "".join(
        f" The first category of {name} is {first}." for name, first in found["baselines"].items()
    )
    if found["incomplete"]:
        caption += f" Left out for a missing value: {counted(found['incomplete'], 'link')}."
    header = ["Term", "Naive", "Naive SE", "Corrected", "Corrected SE", "Low", "High", "p"]
    return ReportTable(
        regression_stem(number), caption, header, [_row(*term) for term in found["terms"].items()]
    )


def needed_table(needed: Figures, titles: Mapping[str, str]) -> ReportTable:
    parts = {"All": needed["shares"]} | {
        f"{column} = {group[:200]}": shares
        for column, groups in needed["by"].items()
        for group, shares in groups.items()
    }
    rows: list[list[Cell]] = [
        [part, titles[name], Fixed(100 * share["now"]), Fixed(100 * share["floor"]), share["more"]]
        for part, shares in parts.items()
        for name, share in shares.items()
    ]
    caption = (
        f"The labels to add to this draw for an interval {100 * needed['width']:g} points wide. Widths are "
        "in points. Where no number is given, labelling every link would not do: score more threads."
    )
    header = ["Links", "That", "Width now", "With every link labelled", "More labels"]
    return ReportTable("labels-needed", caption, header, rows)

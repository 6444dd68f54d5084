"""Our figures beside the paper's, and a verdict on each of its claims."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from argray.evaluation.benchmark import Benchmark
from argray.evaluation.intervals import over_runs
from argray.papers.paper import Paper, Row

COLUMNS = ("table", "row", "metric", "value", "low", "high", "paper")
FEWEST_GROUPS = 10
"""A bootstrap over fewer threads or topics gives intervals too narrow to decide by."""

Marks = Mapping[str, Sequence[np.ndarray]]
"""For each row that has run, its marks on the test data under each seed."""


def verdict(gain: Mapping[str, float], reported: float, groups: int) -> str:
    """Judge a claim by the paired interval of our gain.

    It holds if the interval lies above zero. Otherwise it fails if the paper's gain lies above the interval.
    """
    if groups < FEWEST_GROUPS:
        return "undecided"
    return "holds" if gain["low"] > 0 else "fails" if gain["high"] < reported else "undecided"


def results(
    paper: Paper, rows: Sequence[Row], marks: Marks, test: Benchmark[Any], seed: int
) -> list[dict[str, Any]]:
    """Return the lines of `results.csv`."""
    lines = []
    for row in (row for row in rows if row.name in marks):
        figures = over_runs(test.statistic, marks[row.name], (), test.groups(), seed)
        reported = {
            name: round(value / 100, 4) for name, value in zip(paper.metrics, row.reported, strict=False)
        }
        lines += [
            {
                "table": row.table,
                "row": row.name,
                "metric": name,
                **figures[name],
                "paper": reported.get(name),
            }
            for name in paper.metrics
        ]
    return lines


def verdicts(
    paper: Paper, rows: Sequence[Row], marks: Marks, test: Benchmark[Any], seed: int
) -> list[dict[str, Any]]:
    """Return each claim with the paper's gain, ours and a verdict. `rows` are all of the paper's."""
    reported, groups, found = {row.name: row.reported for row in rows}, test.groups(), []
    for claim in paper.claims:
        theirs = round((reported[claim.better][0] - reported[claim.worse][0]) / 100, 4)
        entry = claim._asdict() | {"paper": theirs, "gain": None, "verdict": "not run"}
        if claim.better in marks and claim.worse in marks:
            gain = over_runs(test.statistic, marks[claim.better], marks[claim.worse], groups, seed)[
                paper.metrics[0]
            ]
            entry |= {"gain": gain, "verdict": verdict(gain, theirs, len(set(groups)))}
        found.append(entry)
    return found


def cautions(paper: Paper, sizes: Mapping[str, int], test: Benchmark[Any], seeds: int) -> list[str]:
    """Say what limits the figures. The paper's data is known by its numbers of rows."""
    ours, groups, found = (sizes["train"] + sizes.get("dev", 0), sizes["test"]), len(set(test.groups())), []
    if ours != paper.sizes:
        found.append(
            "The data is not the paper's: it has {:,} rows to train on with dev and {:,} to test, where the "
            "paper has {:,} and {:,}. Compare the gains, and not the figures.".format(*ours, *paper.sizes)
        )
    if groups < FEWEST_GROUPS:
        found.append(f"The test rows are from only {groups} {test.unit}(s), so no claim can be decided.")
    if seeds == 1:
        found.append("With one seed, the intervals leave out that another seed trains another model.")
    return found

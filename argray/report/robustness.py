"""The report of `robustness`."""

from collections import defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from upath import UPath

from argray.report.elements.canvas import BLUE, GREY, ORANGE, Axes, Figure, draw, panels
from argray.report.elements.glossary import meanings, metric_title
from argray.report.elements.plot import Plot
from argray.report.elements.tables import Cell, Estimate, Fixed, ReportTable
from argray.report.methods import noises_in_words
from argray.report.page import slug, write_page

Conditions = Mapping[str, Mapping[str, Any]]
Pieces = list[tuple[str, bool]]
"""A text's runs of words, each with whether the noise changed it."""

_MOST_WORDS = 1000


def _line(axes: Axes, strengths: list[float], figures: list[Any], colour: str, name: str) -> None:
    """Draw a metric against the noise's strength, with a band for its interval."""
    value, low, high = (
        100 * np.array([figure[key] for figure in figures]) for key in ("value", "low", "high")
    )
    axes.axhline(value[0], color=GREY, linestyle="--", linewidth=0.8)
    axes.fill_between(strengths, low, high, color=colour, alpha=0.13, linewidth=0)
    axes.plot(strengths, value, "o-" if colour == BLUE else "s-", color=colour, label=name)


def _by_strength(conditions: Conditions, metric: str) -> Plot:
    """Plot a metric against the noise's strength, in a panel for each kind of noise."""
    kinds = defaultdict(list)
    for condition in conditions.values():
        if "kind" in condition:
            kinds[condition["kind"]].append(condition)

    def paint(figure: Figure) -> None:
        grid = panels(figure, len(kinds), f"{metric_title(metric)} (%)", 4 if len(kinds) in (4, 7, 8) else 3)
        for axes, (kind, noisy) in zip(grid, kinds.items(), strict=True):
            points = [conditions["clean"], *sorted(noisy, key=lambda point: point["strength"])]
            strengths = [point.get("strength", 0) for point in points]
            _line(axes, strengths, [point["metrics"][metric] for point in points], BLUE, "This model")
            if all("against" in point for point in points):
                theirs = [point["against"]["metrics"][metric] for point in points]
                _line(axes, strengths, theirs, ORANGE, "Other model")
            axes.set_xticks(strengths, [f"{strength:g}" for strength in strengths])
            axes.set(title=kind, xlabel="Strength")
        lines, names = max(
            (axes.get_legend_handles_labels() for axes in grid), key=lambda legend: len(legend[0])
        )
        if len(lines) > 1:
            figure.legend(lines, names, loc="outside lower center", ncols=2)

    caption = f"{metric_title(metric)} against the strength of each noise, with 95% intervals."
    caption += " Dashes mark clean data."
    return draw(f"robustness-{slug(metric)}", caption, paint)


def _table(conditions: Conditions, metric: str) -> ReportTable:
    compared = "against" in conditions["clean"]

    def cell(figures: Mapping[str, Any], key: str) -> Cell:
        return Estimate.of(figures[key][metric]) if key in figures else None

    def row(name: str, condition: Mapping[str, Any]) -> list[Cell]:
        cells: list[Cell] = [
            name,
            Fixed(100 * condition["changed"]),
            cell(condition, "metrics"),
            cell(condition, "drop"),
        ]
        rival = condition.get("against", {})
        return cells + [cell(rival, key) for key in ("metrics", "drop", "difference") if compared]

    header = ["Condition", "Words changed (%)", metric_title(metric), "Drop (points)"]
    caption = f"{metric_title(metric)} in percent, and its paired drop from clean in points, "
    caption += "with 95% bootstrap intervals."
    if compared:
        header += ["Other model", "Its drop (points)", "Difference (points)"]
        caption += " The difference is this model less the other."
    return ReportTable(
        f"robustness-{slug(metric)}", caption, header, [row(*entry) for entry in conditions.items()]
    )


def _compared(clean: str, noisy: str) -> tuple[Pieces, Pieces]:
    """Cut a text and its noisy copy into the runs of words that they share and those that differ."""
    old, new = (text.split()[:_MOST_WORDS] for text in (clean, noisy))
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return (
        [(" ".join(old[start:end]), edit != "equal") for edit, start, end, _, _ in edits if start < end],
        [(" ".join(new[start:end]), edit != "equal") for edit, _, _, start, end in edits if start < end],
    )


def write_robustness_report(
    out: UPath, result: dict[str, Any], examples: Mapping[str, tuple[str, str] | None]
) -> None:
    """Write `report.html` from what `metrics.json` holds, with a clean and a noisy text of each condition."""
    conditions = result["conditions"]
    metrics = list(conditions["clean"]["metrics"])
    drops = {
        name: Estimate.of(condition["drop"][metrics[0]])
        for name, condition in conditions.items()
        if "drop" in condition
    }
    noises = defaultdict[str, dict[str, Any]](dict)
    for name in drops:
        noises[conditions[name]["kind"]][name] = (texts := examples[name]) and _compared(*texts)
    context = {
        "run": result,
        "headline": metric_title(metrics[0]),
        "meanings": meanings(metrics),
        "clean": Estimate.of(conditions["clean"]["metrics"][metrics[0]]),
        "drops": drops,
        "worst": max(drops, key=lambda name: drops[name].value),
        "sections": {
            metric_title(name): (_by_strength(conditions, name), _table(conditions, name)) for name in metrics
        },
        "noises": [(kind, about, noises[kind]) for kind, about in noises_in_words(conditions).items()],
    }
    write_page(out / "report.html", "robustness.html", context)

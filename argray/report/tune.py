"""The report of `tune`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from upath import UPath

from argray.report.elements.canvas import BLUE, GREY, ORANGE, Axes, Figure, draw, label, panels, whole_numbers
from argray.report.elements.glossary import meanings, metric_title
from argray.report.elements.paths import without_folders
from argray.report.elements.plot import Plot
from argray.report.elements.tables import Cell, Estimate, Fixed, ReportTable, shown
from argray.report.methods import sweep_outcome
from argray.report.page import write_page

Curves = Mapping[Any, Sequence[tuple[float, float]]]


def _cell(value: Any) -> Cell:
    value = without_folders(value)
    if isinstance(value, list | tuple | dict):
        return str(value)
    if pd.isna(value):
        return None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


def _scatter(axes: Axes, values: list[Cell], scores: list[float]) -> None:
    """Plot the trials' scores against one setting, and ring the first trial, which was kept."""
    places: list[Any] = values
    if all(isinstance(value, int | float) for value in values):
        low, high, whole = min(places), max(places), all(place == int(place) for place in places)
        if low > 0 and high / low >= 10:
            middle = (low * high) ** 0.5
            axes.set_xscale("log")
            axes.minorticks_off()
            axes.set_xticks([low, round(middle) if whole else float(f"{middle:.1g}"), high])
        elif whole:
            whole_numbers(axes.xaxis)
        else:
            axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:z,.0f}" if whole else f"{value:.3g}")
    else:
        names = sorted({shown(value) for value in values}, key=lambda name: (len(name), name))
        places = [names.index(shown(value)) for value in values]
        crowded: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(names)) > 28 else {}
        axes.set_xticks(range(len(names)), [label(name, 22) for name in names], **crowded)
        axes.set_xlim(-0.5, len(names) - 0.5)
    axes.plot(places, scores, "o", color=BLUE, alpha=0.7, markeredgewidth=0, markersize=6)
    axes.plot(places[:1], scores[:1], "o", color=ORANGE, markersize=12, fillstyle="none", markeredgewidth=1.5)


def _by_setting(scored: pd.DataFrame, metric: str, settings: Sequence[str]) -> Plot:
    """Plot the trials' dev scores against each setting that was varied."""

    def paint(figure: Figure) -> None:
        grid = panels(figure, len(settings), f"{metric_title(metric)} on dev (%)")
        for axes, name in zip(grid, settings, strict=True):
            _scatter(axes, [_cell(value) for value in scored[name].tolist()], (100 * scored[metric]).tolist())
            axes.set_xlabel(label(name))

    caption = (
        "Each dot is a trial, and the ringed one was kept. The other settings vary from dot to dot as well."
    )
    return draw("settings", caption, paint)


def _learning_curves(curves: Curves, best: str, metric: str) -> Plot:
    def paint(figure: Figure) -> None:
        figure.set_size_inches(6.4, 3.4)
        axes = figure.subplots()
        for trial, curve in curves.items():
            style: dict[str, Any] = {"color": GREY, "linewidth": 1}
            if str(trial) == best:
                style = {"color": ORANGE, "linewidth": 2, "zorder": 3}
            axes.plot([step for step, _ in curve], [100 * value for _, value in curve], ".-", **style)
        axes.set(xlabel="Step", ylabel=f"{metric_title(metric)} on dev (%)")
        whole_numbers(axes.xaxis)
        axes.grid(axis="y")

    return draw(
        "learning-curves", "One line for each trial, up to where it stopped; the one kept is orange.", paint
    )


def write_tune_report(
    out: UPath, trials: pd.DataFrame, curves: Curves, settings: Sequence[str], summary: Mapping[str, Any]
) -> None:
    """Write a sweep's page, from what `trials.csv` and `summary.json` hold.

    `curves` has each trial's (step, metric) points, and `settings` names those that were varied.
    """
    metric, best = summary["standing"]["metric"], summary["best_trial"]
    trials = trials.astype({metric: float}).sort_values(metric, ascending=False, kind="stable")
    trials = pd.concat([trials[trials["trial"] == best], trials[trials["trial"] != best]])
    columns = [
        list(map(str, trials["trial"])),
        list(trials["status"]),
        list(map(Fixed, 100 * trials[metric])),
    ]
    columns += [trials[name].tolist() for name in settings]
    rows = [list(map(_cell, row)) for row in zip(*columns, strict=True)]
    header = ["Trial", "Status", metric_title(metric), *settings]
    caption = f"All trials: the one kept, then by score. {metric_title(metric)} is in percent."
    context = {
        "run": summary,
        "metric": metric_title(metric),
        "meanings": meanings([metric]),
        "score": Estimate.of(summary["standing"]["score"]),
        "outcome": sweep_outcome(summary),
        "best": dict(zip(settings, rows[0][3:], strict=True)),
        "trials": ReportTable("trials", caption, header, rows),
        "by_setting": _by_setting(trials[trials[metric].notna()], metric, settings),
        "curves": _learning_curves(curves, str(best), metric),
    }
    write_page(out / "report.html", "tune.html", context)

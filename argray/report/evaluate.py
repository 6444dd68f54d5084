"""The report of `evaluate`."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from upath import UPath

from argray.evaluation.benchmark import Mistake
from argray.evaluation.pictures import HeatMap, PairVectors
from argray.report import pictures
from argray.report.elements import canvas
from argray.report.elements.canvas import BLUE, GREY, ORANGE, Figure, draw, label
from argray.report.elements.glossary import meanings, metric_title
from argray.report.elements.plot import Plot
from argray.report.elements.tables import Cell, Estimate, Fixed, ReportTable, percent
from argray.report.page import slug, write_page

WORST = 20
_BASELINES = {
    "TF-IDF": "A baseline that ranks by shared words, with rare words counting for more.",
    "random": "The mean score of a baseline that guesses.",
}
_DIFFERENCE = ("Metric", "Difference", "p", "Could be chance")

Figures = Mapping[str, Any]


def _systems(figures: Figures) -> dict[str, Figures]:
    """Return the metrics of the model, any rival and each baseline, by their titles."""
    rival = {"Other model": figures["against"]["metrics"]} if "against" in figures else {}
    baselines = {
        f"Baseline: {name.replace('_', ' ')}": metrics
        for name, metrics in figures.get("baselines", {}).items()
    }
    return {"This model": figures["metrics"]} | rival | baselines


def _estimates(figures: Figures, metrics: list[str]) -> list[Cell]:
    return [Estimate.of(figures[name]) if name in figures else None for name in metrics]


def _intervals(result: Figures) -> Plot:
    """Plot each metric with its interval, for the model, any rival and each baseline."""
    systems, metrics = _systems(result), list(result["metrics"])
    colours = {"This model": BLUE, "Other model": ORANGE}

    def paint(figure: Figure) -> None:
        grid = canvas.panels(figure, len(metrics))
        figure.set_figheight((0.9 + 0.3 * len(systems)) * -(-len(metrics) // 3))
        figure.set_figwidth(figure.get_figwidth() + 0.8)
        for axes, metric in zip(grid, metrics, strict=True):
            for row, (name, figures) in enumerate(systems.items()):
                if found := figures.get(metric):
                    canvas.interval(axes, row, Estimate.of(found), colours.get(name, GREY))
            canvas.percent_rows(
                axes, [label(name, 36) for name in systems], title=f"{metric_title(metric)} (%)"
            )

    return draw("metrics", "Each metric with its 95% interval.", paint)


def _difference_rows(differences: Mapping[str, Figures]) -> list[list[Cell]]:
    return [
        [
            *(name.replace("_", " "), metric_title(metric), Estimate.of(figure), Fixed(figure["p"], 3)),
            "yes" if Estimate.of(figure).holds_zero else "unlikely",
        ]
        for name, figures in differences.items()
        for metric, figure in figures.items()
    ]


def _tables(result: Figures) -> dict[str, ReportTable]:
    metrics = list(result["metrics"])
    header = [metric_title(metric) for metric in metrics]
    parts = result.get("parts", {})
    scopes = {"all": result} | parts
    differences = {
        scope: figures.get("against", {}).get("difference", {}) for scope, figures in scopes.items()
    }
    by_part = [
        [part.replace("_", " "), figures["n"], name, *_estimates(scores, metrics)]
        for part, figures in parts.items()
        for name, scores in _systems(figures).items()
    ]
    by_class: list[list[Cell]] = [
        [name.replace("_", " "), str(label_name), Fixed(100 * value)]
        for name, values in result.get("class_f1", {}).items()
        for label_name, value in values.items()
    ]
    tables = [
        ReportTable(
            "metrics",
            f"Percent, with 95% bootstrap intervals, on {result['n']:,} rows.",
            ["System", *header],
            [[name, *_estimates(scores, metrics)] for name, scores in _systems(result).items()],
        ),
        ReportTable(
            "over-baselines",
            "This model less each baseline, in points, on the same rows. Paired bootstrap, two-sided p.",
            ["Baseline", *_DIFFERENCE],
            _difference_rows(result.get("over_baselines", {})),
        ),
        ReportTable(
            "parts", "The same for each part of the data.", ["Part", "Rows", "System", *header], by_part
        ),
        ReportTable(
            "difference",
            "This model less the other, in points, on the same rows. Paired bootstrap, two-sided p.",
            ["Part", *_DIFFERENCE],
            _difference_rows(differences),
        ),
        ReportTable("class-f1", "F1 of each class, in percent.", ["Task", "Class", "F1"], by_class),
    ]
    return {table.name: table for table in tables if table.rows}


def _confusion(name: str, matrix: Figures) -> ReportTable:
    labels = [str(name) for name in matrix["labels"]]
    rows: list[list[Cell]] = [
        [truth, *map(int, counts)] for truth, counts in zip(labels, matrix["counts"], strict=True)
    ]
    caption = f"Confusion matrix ({name.replace('_', ' ')}): true classes down, predicted classes across."
    return ReportTable(f"confusion-{slug(name)}", caption, ["True class", *labels], rows)


def _calibration(calibration: Figures) -> tuple[Plot, ReportTable]:
    bins = [bucket for bucket in calibration["bins"] if bucket["n"]]
    said, right, counts = (
        np.array([bucket[key] for bucket in bins]) for key in ("probability", "accuracy", "n")
    )

    def paint(figure: Figure) -> None:
        axes = canvas.reliability_axes(figure)
        axes.plot(said, right, color=BLUE, linewidth=1)
        axes.scatter(said, right, s=150 * counts / counts.max(initial=1), color=BLUE, clip_on=False)

    error = f"Expected calibration error: {percent(calibration['error'])} points."
    caption = f"A calibrated model follows the diagonal. A dot's area is its number of predictions. {error}"
    rows = [[Fixed(bucket["probability"], 3), Fixed(bucket["accuracy"], 3), bucket["n"]] for bucket in bins]
    header = ["Mean probability", "Share right", "Predictions"]
    return draw("calibration", caption, paint), ReportTable(
        "calibration", "Predictions by probability.", header, rows
    )


def _marked(mistake: Mistake) -> list[tuple[str, str]]:
    """Cut a mistake's last text into pieces, each tagged `right`, `chosen`, both or neither."""
    *_, text = mistake.texts.values()
    spans = {"right": mistake.right, "chosen": mistake.chosen}
    edges = sorted({0, len(text), *(edge for some in spans.values() for span in some for edge in span)})
    return [
        (
            text[start:end],
            " ".join(name for name, some in spans.items() if any(a <= start < b for a, b in some)),
        )
        for start, end in pairwise(edges)
    ]


def _leads(result: Figures) -> dict[str, Estimate]:
    """Return the headline metric's paired difference from the best baseline and from any other model."""
    metric, leads = next(iter(result["metrics"]), None), {}
    gains = {
        name: figures[metric]
        for name, figures in result.get("over_baselines", {}).items()
        if metric in figures
    }
    if best := min(gains, key=lambda name: gains[name]["value"], default=None):
        leads[f"the best baseline ({best.replace('_', ' ')})"] = Estimate.of(gains[best])
    if "against" in result:
        leads["the other model"] = Estimate.of(result["against"]["difference"][metric])
    return leads


def write_evaluate_report(
    out: UPath,
    result: dict[str, Any],
    mistakes: Sequence[Mistake],
    heat_maps: Sequence[HeatMap] = (),
    vectors: PairVectors | None = None,
) -> None:
    """Write `report.html` from what `metrics.json` holds, with the most confident mistakes."""
    metrics = result["metrics"]
    worst = sorted(mistakes, key=lambda mistake: -mistake.confidence)[:WORST]
    context = {
        "run": result,
        "headlines": {metric_title(name): Estimate.of(figure) for name, figure in metrics.items()},
        "leads": _leads(result),
        "meanings": meanings(metrics),
        "baselines": {
            name: about for name, about in _BASELINES.items() if name in result.get("baselines", {})
        },
        "tables": _tables(result) if metrics else {},
        "intervals": _intervals(result) if metrics else None,
        "confusions": [_confusion(name, matrix) for name, matrix in result.get("confusion", {}).items()],
        "calibration": _calibration(result["calibration"]) if result.get("calibration") else None,
        "mistakes": [(mistake, _marked(mistake)) for mistake in worst],
        "all_mistakes": len(mistakes),
        "heat_maps": pictures.heat_maps(heat_maps),
        "tsne": None if vectors is None else pictures.tsne(vectors),
    }
    write_page(out / "report.html", "evaluate.html", context)

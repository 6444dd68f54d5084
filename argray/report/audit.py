"""The report of `audit --labels`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from upath import UPath

from argray.audit.labels import MODEL_MARK
from argray.codebook import share_name
from argray.files import remove
from argray.report.elements import canvas
from argray.report.elements.canvas import BLUE, GREY, ORANGE, Figure, draw, label
from argray.report.elements.plot import Plot
from argray.report.elements.tables import Cell, Estimate, Fixed, ReportTable, percent
from argray.report.methods import BY_COMMENT, field_titles, whose_labels
from argray.report.page import slug, write_page
from argray.report.regression import needed_table, regression_stem, regression_table

Figures = Mapping[str, Any]

_SHARES = {
    "share_agree": "Agree",
    "share_disagree": "Disagree",
    "share_neutral": "Neutral",
    "share_sentence": "Answer a sentence",
    "share_message": "Answer the whole",
    "share_none": "Answer nothing",
}
_ACCURACIES = {"link_accuracy": "Link accuracy", "stance_accuracy": "Stance accuracy"}
_PLOTTED_GROUPS = 12


def _estimate(figures: Figures, kind: str, name: str) -> Estimate | None:
    return Estimate.of(figures[kind][name]) if name in figures.get(kind, {}) else None


def _shares(result: Figures) -> dict[str, str]:
    """Return the titles of the shares that the audit measured, by name."""
    codes = result.get("codebook", {}).get("codes", {})
    own = {
        share_name(code, answer): f"{code}: {answer}" for code in codes for answer in codes[code]["answers"]
    }
    return {name: title for name, title in (own | _SHARES).items() if name in result["metrics"]}


def _accuracies(result: Figures) -> dict[str, str]:
    own = {f"accuracy_{code}": f"Accuracy on {code}" for code in field_titles(result).values()}
    return {name: title for name, title in (own | _ACCURACIES).items() if name in result["metrics"]}


def _model_share(figures: Figures, name: str) -> Fixed | None:
    """Return the model's own share in percent, or None for a code that no model has scored."""
    return Fixed(100 * figures["model_shares"][name]) if name in figures["model_shares"] else None


def _signed(table: ReportTable, result: Figures) -> ReportTable:
    """Say in a table whose labels it rests on. Where a model labelled, a column says so in the CSV too."""
    labellers, caption = result.get("labellers", ()), f"{table.caption} {whose_labels(result)}"
    caption += f" {BY_COMMENT}" * (result.get("unit") == "comment")
    if not any(labeller["model"] for labeller in labellers):
        return replace(table, caption=caption)
    names = (MODEL_MARK + one["model"] if one["model"] else "person" for one in labellers if one["corrects"])
    by = ", ".join(dict.fromkeys(names))
    return ReportTable(table.name, caption, [*table.header, "Labels by"], [[*row, by] for row in table.rows])


def _overall(result: Figures) -> tuple[ReportTable, Plot]:
    """Build the table and the plot of the corrected shares of the whole corpus."""
    shares, rows = _shares(result), list[list[Cell]]()
    for name, title in shares.items():
        fixed, alone = (Estimate.of(result[kind][name]) for kind in ("metrics", "labels_alone"))
        narrower = 100 * (1 - (fixed.high - fixed.low) / (alone.high - alone.low))
        raw = _model_share(result, name)
        rows.append([title, fixed, alone, raw, None if raw is None else Fixed(narrower, 0)])

    def paint(figure: Figure) -> None:
        figure.set_size_inches(6.4, 1 + 0.45 * len(shares))
        axes = figure.subplots()
        for row, name in enumerate(shares):
            fixed, alone = (_estimate(result, kind, name) for kind in ("metrics", "labels_alone"))
            canvas.interval(axes, row - 0.12, fixed, BLUE, "" if row else "Corrected")
            canvas.interval(axes, row + 0.16, alone, GREY, "" if row else "Labels alone")
        if result["model_shares"]:
            raw = [100 * result["model_shares"].get(name, math.nan) for name in shares]
            places = [row - 0.12 for row in range(len(raw))]
            axes.plot(raw, places, "x", color=ORANGE, label="Model alone", clip_on=False)
        canvas.percent_rows(axes, list(map(label, shares.values())), xlabel=f"Percent of {result['unit']}s")
        axes.grid(axis="x")
        figure.legend(loc="outside upper left", ncols=3)

    caption = "Percent of all links, with 95% intervals."
    header = ["Links that", "Corrected", "Labels alone", "Model alone", "Narrower by (%)"]
    return _signed(ReportTable("shares", caption, header, rows), result), draw("shares", caption, paint)


def _stem(column: str, columns: Sequence[str], kind: str = "by") -> str:
    """Return a file stem for a column's table and plot, numbered if two columns have the same slug."""
    name = slug(column)[:60]
    unique = name and [slug(other)[:60] for other in columns].count(name) == 1
    return f"{kind}-{name}" if unique else f"{kind}-{name}-{columns.index(column) + 1}"


def _grouped(column: str, result: Figures) -> dict[str, Any]:
    """Build the report's section for one `--by` column."""
    groups, shares, stem = result["by"][column], _shares(result), _stem(column, list(result["by"]))
    most = sorted(groups, key=lambda name: -groups[name]["n"])[:_PLOTTED_GROUPS]
    plotted = {name: figures for name, figures in groups.items() if name in most}
    title = column.rpartition(":")[0] or column

    def paint(figure: Figure) -> None:
        grid = canvas.panels(figure, len(shares))
        figure.set_figheight((0.9 + 0.28 * len(plotted)) * math.ceil(len(shares) / 3))
        for axes, (name, heading) in zip(grid, shares.items(), strict=True):
            for row, figures in enumerate(plotted.values()):
                canvas.interval(axes, row, _estimate(figures, "metrics", name), BLUE)
                if (raw := _model_share(figures, name)) is not None:
                    axes.plot(raw, row, "x", color=ORANGE, clip_on=False)
            canvas.percent_rows(axes, [label(group, 24) for group in plotted], title=f"{label(heading)} (%)")
        figure.supylabel(label(title), fontsize="medium")

    rows: list[list[Cell]] = [
        [
            *(heading, group[:200], figures["links"], figures["n"], _estimate(figures, "metrics", name)),
            *(_model_share(figures, name), _estimate(figures, "difference", name)),
        ]
        for name, heading in shares.items()
        for group, figures in groups.items()
    ]
    header = ["Links that", title, "Links", "Labels", "Corrected", "Model alone", "Difference from the rest"]
    some = f" These are the {len(plotted)} groups with most labels." if len(plotted) < len(groups) else ""
    caption = f"Percent of each group's links, by the reply's {title}, with 95% intervals."
    return {
        "title": title,
        "table": _signed(ReportTable(stem, f"{caption} Differences are in points.", header, rows), result),
        "plot": draw(stem, f"{caption} A dot is corrected, and a cross is the model alone.{some}", paint),
        "left_out": result["links"] - sum(figures["links"] for figures in groups.values()),
    }


def _accuracy(result: Figures) -> ReportTable:
    names = _accuracies(result)
    rows: list[list[Cell]] = [
        [
            part.capitalize(),
            figures["links"],
            figures["n"],
            *(_estimate(figures, "metrics", name) for name in names),
        ]
        for part, figures in ({"all": result} | result["parts"]).items()
    ]
    header = ["Part", "Links", "Labels", *names.values()]
    caption = "Percent that match the label, with 95% intervals."
    return _signed(ReportTable("accuracy", caption, header, rows), result)


def _reliability(calibrations: Figures, codes: Mapping[str, str]) -> Plot:
    """Plot the model's confidence against its accuracy."""

    def paint(figure: Figure) -> None:
        axes = canvas.reliability_axes(figure)
        for name, calibration in calibrations.items():
            points = [[one[key] for one in calibration["bins"]] for key in ("probability", "accuracy")]
            colour = {"link": BLUE, "stance": ORANGE}.get(name) or f"C{2 + list(codes).index(name) % 8}"
            title = label(codes.get(name, name.capitalize()), 20)
            about = f"{title}: off by {percent(calibration['error'])} points"
            axes.plot(*points, "o-", color=colour, label=about, clip_on=False)
        axes.legend(loc="lower right")

    caption = (
        "A model that is as sure as it should be follows the diagonal. Each dot is a fifth of the labelled "
        "links. Those after a quote are left out of the link's line."
    )
    return draw("reliability", caption, paint)


def _confusion(field: str, result: Figures) -> ReportTable:
    matrix = result["confusion"][field]
    classes = ["whole" if (field, name) == ("scope", "message") else name for name in matrix["labels"]]
    rows = [[name, *counts] for name, counts in zip(classes, matrix["counts"], strict=True)]
    caption = f"Labels of {field_titles(result).get(field, field)} down, and the model's across."
    return ReportTable(
        _stem(field, list(result["confusion"]), "confusion"), caption, ["Label", *classes], rows
    )


def _agreement(result: Figures) -> ReportTable:
    pairs, codes = result["agreement"], field_titles(result)
    files = list(dict.fromkeys(file for pair in pairs for file in pair["files"]))
    names = {file: PurePosixPath(file).name for file in files}
    if len(set(names.values())) < len(files):
        names = {file: f"{names[file]} ({number})" for number, file in enumerate(files, 1)}
    for labeller in result.get("labellers", ()):
        if labeller["model"] and labeller["file"] in names:
            names[labeller["file"]] += f" ({MODEL_MARK}{labeller['model']})"
    rows: list[list[Cell]] = [
        [
            " and ".join(names[file] for file in pair["files"]),
            *(
                codes.get(aspect, aspect),
                figures["n"],
                Estimate.of(figures["same"]),
                figures["kappa"] and Estimate.of(figures["kappa"]),
            ),
        ]
        for pair in pairs
        for aspect, figures in pair["on"].items()
    ]
    caption = "Agreement on the links that both labelled, with 95% intervals. Cohen's kappa is times 100."
    return ReportTable("agreement", caption, ["Files", "On", "Links", "Same (%)", "Kappa"], rows)


def forget_report(out: UPath, result: Figures) -> None:
    """Remove the tables and plots of earlier labels that the next report may not write again."""
    columns = list(result.get("by", ()))
    stems = [_stem(column, columns) for column in columns] + [
        _stem(field, list(result["confusion"]), "confusion") for field in result["confusion"]
    ]
    stems += (
        ["accuracy"]
        + ["agreement"] * bool(result["agreement"])
        + ["reliability"] * bool(result["calibration"])
    )
    stems += map(regression_stem, range(len(result.get("regressions", ()))))
    for stem in stems:
        for name in (f"tables/{stem}.csv", f"tables/{stem}.tex", f"plots/{stem}.svg"):
            remove(out / name)


def write_audit_report(out: UPath, result: Figures) -> None:
    """Write `report.html` with its tables and plots, from what `metrics.json` holds."""
    titles = _accuracies(result) | {name: _SHARES[name] for name in ("share_agree", "share_disagree")}
    context = {
        "run": result,
        "headlines": {
            title: estimate
            for name, title in titles.items()
            if (estimate := _estimate(result, "metrics", name))
        },
        "whose_labels": whose_labels(result),
        "shares": _overall(result),
        "groupings": [_grouped(column, result) for column in result["by"]],
        "regressions": [_signed(regression_table(*one), result) for one in enumerate(result["regressions"])],
        "needed": needed_table(result["labels_needed"], _shares(result)),
        "accuracy": _accuracy(result),
        "reliability": _reliability(result["calibration"], field_titles(result))
        if result["calibration"]
        else None,
        "confusions": [_confusion(field, result) for field in result["confusion"]],
        "agreement": _agreement(result) if result["agreement"] else None,
    }
    write_page(out / "report.html", "audit/report.html", context)

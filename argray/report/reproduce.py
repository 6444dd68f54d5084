"""The report of `reproduce`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from upath import UPath

from argray.evaluation.pictures import HeatMap, PairVectors
from argray.files import names_in, remove
from argray.papers.paper import Paper, Row
from argray.report import pictures
from argray.report.elements.canvas import BLUE, GREY, ORANGE, Figure, draw, interval, percent_rows
from argray.report.elements.glossary import meanings, metric_title
from argray.report.elements.plot import Plot
from argray.report.elements.tables import Cell, Estimate, Fixed, ReportTable, shown
from argray.report.page import write_page

Ours = Mapping[tuple[str, str], Estimate]
"""Our figures, under their row's name and their metric."""

_CURVES = {"temperature": "Temperature", "blocks": "Blocks × most tokens in each"}


def _table(name: str, paper: Paper, rows: Sequence[Row], ours: Ours) -> ReportTable:
    header, body = ["Row"], list[list[Cell]]([row.name] for row in rows)
    for place, metric in enumerate(paper.metrics):
        header += [metric_title(metric), f"Paper's {metric_title(metric)}"]
        for cells, row in zip(body, rows, strict=True):
            theirs = Fixed(row.reported[place]) if place < len(row.reported) else None
            cells += [ours.get((row.name, metric)), theirs]
    for cells in body:
        cells[0] = f"{cells[0]} (not run)" if cells[1] is None else cells[0]
    return ReportTable(name, f"{paper.captions[name]}, in percent with 95% intervals.", header, body)


def _plot(name: str, paper: Paper, rows: Sequence[Row], ours: Ours) -> Plot:
    metric = paper.metrics[0]
    figures, title = [ours.get((row.name, metric)) for row in rows], f"{metric_title(metric)} (%)"
    reported = [(at, row.reported[0]) for at, row in enumerate(rows) if row.reported]
    places, theirs = [at for at, _ in reported], [value for _, value in reported]

    def dots(figure: Figure) -> None:
        figure.set_size_inches(6.4, 0.8 + 0.32 * len(rows))
        axes = figure.subplots()
        axes.plot(theirs, places, "x", color=ORANGE, markersize=7, markeredgewidth=1.5)
        for at, estimate in enumerate(figures):
            interval(axes, at, estimate, BLUE)
        percent_rows(axes, [row.name for row in rows], xlabel=title)
        axes.grid(axis="x")

    def curve(figure: Figure) -> None:
        figure.set_size_inches(4.8, 3)
        axes = figure.subplots()
        ran = [(at, 100 * e.value, 100 * e.low, 100 * e.high) for at, e in enumerate(figures) if e]
        at, value, low, high = zip(*ran, strict=True)
        axes.vlines(at, low, high, color=GREY)
        axes.plot(at, value, "o-", color=BLUE)
        axes.plot(places, theirs, "x", color=ORANGE, markersize=7, markeredgewidth=1.5)
        axes.set_xticks(range(len(rows)), [row.name.partition(" ")[2] for row in rows])
        axes.set(xlabel=_CURVES[name], ylabel=title)
        axes.grid(axis="y")

    caption = "A dot is our figure, on its 95% interval." + " A cross is the paper's." * bool(reported)
    return draw(name, caption, curve if name in _CURVES else dots)


def _claims(summary: Mapping[str, Any], metric: str) -> ReportTable:
    rows: list[list[Cell]] = [
        [
            *(claim["text"], claim["verdict"], claim["gain"] and Estimate.of(claim["gain"])),
            *(Fixed(100 * claim["paper"]), claim["better"], claim["worse"]),
        ]
        for claim in summary["claims"]
    ]
    caption = (
        f"The paper's claims. A gain is in points of {metric_title(metric)}, with its paired 95% interval."
    )
    return ReportTable("claims", caption, ["Claim", "Verdict", "Gain", "Paper's gain", "Of", "Over"], rows)


def outcome_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    """Yield each row's first metric, each verdict and each warning, for the terminal."""
    for line in summary["results"]:
        if line["metric"] == summary["results"][0]["metric"]:
            yield f"{line['row']}: {metric_title(line['metric'])} {shown(Estimate.of(line))}"
    for claim in summary["claims"]:
        if claim["gain"]:
            yield f"{claim['text']}: {claim['verdict']}, with a gain of {shown(Estimate.of(claim['gain']))}"
    yield from (f"Warning: {warning}" for warning in summary["warnings"])


def write_reproduce_report(
    out: UPath,
    summary: Mapping[str, Any],
    paper: Paper,
    rows: Sequence[Row],
    drawn: Mapping[str, tuple[Sequence[HeatMap], PairVectors | None]],
) -> None:
    """Write the page of all the paper's `rows`. `drawn` has the pictures of some models, under a title."""
    for name in names_in(out / "plots"):  # an earlier run may have had other --rows
        if name.startswith((*(f"{table}." for table in paper.captions), "heat-map-", "tsne-")):
            remove(out / "plots" / name)
    ours = {(line["row"], line["metric"]): Estimate.of(line) for line in summary["results"]}
    sections = {}
    for name, caption in paper.captions.items():
        own = [row for row in rows if row.table == name]
        has_run = any(line["table"] == name for line in summary["results"])
        sections[caption] = _table(name, paper, own, ours), _plot(name, paper, own, ours) if has_run else None
    heat_maps = next((maps for maps, _ in drawn.values()), ())
    context = {
        "run": summary,
        "claims": _claims(summary, paper.metrics[0]),
        "sections": sections,
        "meanings": meanings(paper.metrics),
        "heat_maps": pictures.heat_maps(heat_maps),
        "scatters": {
            title: replace(plot, name=f"tsne-{title.split()[0]}")
            for title, (_, vectors) in drawn.items()
            if vectors and (plot := pictures.tsne(vectors))
        },
    }
    write_page(out / "report.html", "reproduce.html", context, pdf=True)

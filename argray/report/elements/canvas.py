"""The one place that imports matplotlib: one style, and SVG that is the same on every run."""

import io
import os
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from argray.files import cache_folder
from argray.report.elements.plot import Plot
from argray.report.elements.tables import Estimate


def _own_folder() -> dict[str, str]:
    """Point matplotlib at a settings folder in the cache, so that it makes none in the user's home."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    if (
        "MPLCONFIGDIR" in os.environ
        or (settings / "matplotlib").exists()
        or (Path.home() / ".matplotlib").exists()
    ):
        return {}
    return {"MPLCONFIGDIR": str(cache_folder() / "matplotlib")}


with patch.dict(os.environ, _own_folder()):
    import matplotlib.style
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure
    from matplotlib.ticker import AutoLocator, FixedLocator, MaxNLocator

BLUE, ORANGE, GREY = "#1f5f99", "#d9822b", "#9aa5b1"
PHONE_INCHES = 3.45
"""The width of a page's text on a screen of 360 pixels."""
_ROUND_STEPS = [1, 2, 5, 10]
"""The steps between ticks. Matplotlib's own include 2.5."""

Painter = Callable[[Figure], None]

_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # a dollar sign in a user's text is no formula
    "svg.fonttype": "none",  # the viewer draws the text, in any script
    "pdf.fonttype": 42,  # publishers refuse the default Type 3 fonts
    "svg.hashsalt": "argray",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#5a6673",
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "grid.color": "#e6eaee",
    "legend.frameon": False,
    "lines.markersize": 5,
}


def label(text: str, width: int = 30, lines: int = 1) -> str:
    """Wrap and cut a user's text for a plot, and drop the control characters that XML forbids."""
    start = " ".join(text[: 2 * width * lines].split())
    wrapped = textwrap.wrap("".join(filter(str.isprintable, start)), width)
    return "\n".join(wrapped[:lines]) + ("…" if len(wrapped) > lines else "")


def panels(figure: Figure, count: int, vertical: str = "", across: int = 3) -> list[Axes]:
    """Fill a figure with a grid of plots that share their vertical axis."""
    across = min(count, across)
    down = -(-count // across)
    figure.set_size_inches(1 + 2.7 * across, 0.6 + 2.3 * down)
    grid = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for axes in grid[count:]:
        axes.remove()
    for axes in grid[:count]:
        axes.grid(axis="y")
    for axes in grid[:count:across]:
        axes.set_ylabel(vertical)
    return grid[:count]


def interval(axes: Axes, row: float, share: Estimate | None, colour: str, name: str = "") -> None:
    """Draw an estimate in percent, as a dot on the line of its interval."""
    if share:
        axes.plot([100 * share.low, 100 * share.high], [row, row], color=colour, clip_on=False)
        axes.plot(100 * share.value, row, "o", color=colour, label=name, clip_on=False)


def percent_rows(axes: Axes, names: Sequence[str], **labels: str) -> None:
    """Give a plot a named row for each interval, from the top down, on a scale from 0 to 100."""
    axes.set(xlim=(0, 100), xticks=range(0, 101, 25), ylim=(len(names) - 0.5, -0.5), **labels)
    axes.set_yticks(range(len(names)), names)


def whole_numbers(axis: Axis) -> None:
    """Put an axis's ticks at whole numbers only, even if just one is in view."""
    axis.set_major_locator(MaxNLocator(4, steps=_ROUND_STEPS, integer=True, min_n_ticks=1))


def reliability_axes(figure: Figure) -> Axes:
    """Set up a calibration plot, with the diagonal that a calibrated model follows."""
    figure.set_size_inches(3.9, 3.6)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="The model's confidence", ylabel="Share that was right")
    axes.grid()
    return axes


def _stack(figure: Figure) -> None:
    """Lay a painted figure out for a phone: its panels in one column, and long names on two lines."""
    grid = figure.axes
    rows = spec.get_geometry()[0] if (spec := grid[0].get_gridspec()) else 1
    figure.set_size_inches(PHONE_INCHES, 1.1 * figure.get_figheight() * len(grid) / rows)
    column = figure.add_gridspec(len(grid), 1, hspace=0.06)
    for row, axes in enumerate(grid):
        axes.set_subplotspec(column[row])
        axes.set_ylabel(grid[0].get_ylabel())
        axes.tick_params(labelleft=True)
    for axes in grid:
        if isinstance(axes.yaxis.get_major_locator(), FixedLocator):
            names = [label(name.get_text(), 18, 2) for name in axes.get_yticklabels()]
            axes.set_yticks(axes.get_yticks(), names)


def _painted(paint: Painter) -> Figure:
    figure = Figure(figsize=(4.8, 3.6), layout="constrained")
    paint(figure)
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(locator := axis.get_major_locator(), AutoLocator):
            locator.set_params(steps=_ROUND_STEPS)
    return figure


def _svg(figure: Figure, **options: Any) -> bytes:
    svg, unsigned = io.BytesIO(), dict.fromkeys(["Date", "Creator", "Format", "Type"])
    figure.savefig(svg, format="svg", metadata=unsigned, **options)
    return svg.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _pdf(paint: Painter) -> bytes:
    with _styled():
        _painted(paint).savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return pdf.getvalue()


def draw(name: str, caption: str, paint: Painter, paint_narrow: Painter | None = None) -> Plot:
    """Let `paint` fill a figure in the reports' style, and return it as SVG.

    A wide figure gets a second layout for phones: that of `paint_narrow`, or else its panels stacked.
    """
    with _styled():
        figure = _painted(paint)
        svg, inches, narrow = _svg(figure), figure.get_figwidth(), None
        if paint_narrow:
            narrow = _svg(_painted(paint_narrow))
        elif 0.8 * inches > PHONE_INCHES:
            _stack(figure)
            narrow = _svg(figure, bbox_inches="tight" if figure.legends else None)  # a legend may be wider
    return Plot(name, caption, svg, 96 * inches, narrow, lambda: _pdf(paint))

"""The one place that imports matplotlib: one style, and SVG that is the same on every run."""

import io
import os
import textwrap
import warnings
from collections.abc import Callable, Sequence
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
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#1f5f99", "#d9822b", "#9aa5b1"

_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # a dollar sign in a user's text is no formula
    "svg.fonttype": "none",  # the viewer draws the text, in any script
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
    axes.set(xlim=(0, 100), ylim=(len(names) - 0.5, -0.5), **labels)
    axes.set_yticks(range(len(names)), names)


def reliability_axes(figure: Figure) -> Axes:
    """Set up a calibration plot, with the diagonal that a calibrated model follows."""
    figure.set_size_inches(3.9, 3.6)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="The model's confidence", ylabel="Share that was right")
    axes.grid()
    return axes


def draw(name: str, caption: str, paint: Callable[[Figure], None]) -> Plot:
    """Let `paint` fill a figure in the reports' style, and return it as SVG."""
    svg = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(4.8, 3.6), layout="constrained")
        paint(figure)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return Plot(name, caption, svg.getvalue())

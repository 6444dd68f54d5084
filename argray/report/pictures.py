"""The pair paper's two pictures: ACE's similarity heat maps, and t-SNE of `[CLS]` vectors."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from argray.evaluation.pictures import HeatMap, PairVectors
from argray.report.elements.canvas import BLUE, GREY, PHONE_INCHES, Figure, draw, label
from argray.report.elements.plot import Plot

_MOST_BLOCKS = 20
_MOST_POINTS = 1000


def heat_map(number: int, heat: HeatMap) -> Plot:
    """Plot an argument's cosine similarity to each block of its context."""
    blocks = range(len(heat.blocks))
    rows = sorted(
        sorted(blocks, key=lambda at: (not heat.selected[at], -heat.similarities[at]))[:_MOST_BLOCKS]
    )

    def paint(figure: Figure, inches: float = 8.4, lines: int = 2) -> None:
        heading = label(f"Argument: {heat.argument}", int(12.5 * inches) - 6, 2 * lines)
        figure.set_size_inches(inches, 0.2 + 0.17 * (heading.count("\n") + 1) + 0.18 * lines * len(rows))
        axes = figure.subplots()
        cells = np.array([[heat.similarities[at]] for at in rows])
        axes.pcolormesh(cells, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
        for row, at in enumerate(rows):
            cosine, kept = heat.similarities[at], heat.selected[at]
            shade = "white" if cosine > 0.6 else "black"
            axes.text(0.5, row + 0.5, f"{cosine:z.2f}", ha="center", va="center", color=shade)
            axes.text(1.2, row + 0.5, "●" if kept else "", ha="center", va="center", color=BLUE)
            text = label(heat.blocks[at], int(15.5 * (inches - 1)), lines)
            axes.text(1.45, row + 0.5, text, va="center", size=8.5, color="black" if kept else "#6b7682")
        axes.set(xlim=(0, 1.7 * inches), ylim=(len(rows), 0), xticks=[], title=heading, frame_on=False)
        axes.set_yticks(np.arange(len(rows)) + 0.5, [str(at + 1) for at in rows])
        axes.tick_params(length=0)

    caption = (
        "Cosine of the argument with each block of its context. A dot marks a block that the model reads."
    )
    if len(rows) < len(blocks):
        caption += f" Of {len(blocks)} blocks, {len(rows)} are shown: those read, then the most similar."
    return draw(f"heat-map-{number}", caption, paint, partial(paint, inches=PHONE_INCHES, lines=4))


def heat_maps(heats: Sequence[HeatMap]) -> list[Plot]:
    """Draw each context that has blocks."""
    return [heat_map(number, heat) for number, heat in enumerate(heats, 1) if heat.blocks]


def tsne(vectors: PairVectors) -> Plot | None:
    """Plot the pairs' vectors by t-SNE, or return None if they are under five or all the same."""
    from sklearn.manifold import TSNE  # a second to import, and most reports have no vectors

    rows = np.random.default_rng(0).permutation(len(vectors.values))[:_MOST_POINTS]
    values, related = np.asarray(vectors.values)[rows], np.asarray(vectors.related, dtype=bool)[rows]
    if len(rows) < 5 or not np.ptp(values, axis=0).any():
        return None
    perplexity = min(30, (len(rows) - 1) // 3)
    points = TSNE(perplexity=perplexity, metric="cosine", max_iter=500, random_state=0).fit_transform(values)

    def paint(figure: Figure) -> None:
        figure.set_size_inches(4.8, 4.2)
        axes = figure.subplots()
        (x, y), (related_x, related_y) = points[~related].T, points[related].T
        axes.scatter(x, y, s=12, color=GREY, marker="x", linewidths=0.8, label="unrelated")
        axes.scatter(related_x, related_y, s=16, color=BLUE, linewidths=0, alpha=0.85, label="related")
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color=GREY)
        figure.legend(loc="outside lower center", ncols=2)

    caption = (
        f"t-SNE of the [CLS] vectors of {len(rows):,} pairs (cosine distance, perplexity {perplexity}). "
        "Only nearness has meaning, not the size of a cluster or of a gap."
    )
    return draw("tsne", caption, paint)

"""What the report of `evaluate` draws of a trained pair model."""

from collections.abc import Sequence

import numpy as np

from argray.ace.extract import extract
from argray.evaluation.pictures import HeatMap, PairVectors
from argray.models.encoder import Encoder
from argray.tasks.pairs.cross_encoder.inputs import ArgumentSpan, sides
from argray.tasks.pairs.data.reading import AnyRow, as_link
from argray.tasks.pairs.data.rows import FiveWay, Labelled
from argray.tasks.pairs.linker import Linker, Reranker, five_way_arguments

ROWS = 60
_HEAT_MAPS, _READABLE_BLOCKS = 3, 10


def _heat_maps(links: Sequence[Labelled], linker: Linker, reranker: Reranker) -> list[HeatMap]:
    """Return the similarity of a few quotations to each block of their parents, for plotting."""
    wanted = 4 * _READABLE_BLOCKS * reranker.settings.block_tokens  # characters
    quotations = {
        link.parent: ArgumentSpan(link.parent, link.target_spans[0]) for link in links if link.target_spans
    }
    by_fit = sorted(quotations.values(), key=lambda quotation: abs(len(quotation.context) - wanted))
    shown = by_fit[:_HEAT_MAPS]
    side = sides(shown, linker.embedder, reranker.settings)
    asked = [(quotation.text, quotation.context) for quotation in shown]
    found = extract(linker.embedder, asked, reranker.settings.block_tokens)
    return [
        HeatMap(
            argument.text,
            [extraction.blocks.text(number).strip() for number in range(len(extraction.blocks.spans))],
            extraction.similarities.tolist(),
            [
                any(start <= block.start < end for block in side[argument].blocks)
                for start, end in extraction.blocks.spans
            ],
        )
        for argument, extraction in zip(shown, found, strict=True)
    ]


def pictures(rows: Sequence[AnyRow], linker: Linker) -> tuple[list[HeatMap], PairVectors | None]:
    """Return heat maps of block similarity and `[CLS]` vectors, where the model and the data have them."""
    if not (reranker := linker.reranker):
        return [], None
    links = [as_link(row) if isinstance(row, FiveWay) else row for row in rows]
    heat_maps = _heat_maps(links, linker, reranker) if reranker.settings.selection != "none" else []
    if not (asked := [row for row in rows if isinstance(row, FiveWay)]):
        return heat_maps, None
    plain = reranker.encoder.settings.model_copy(update={"precision": "fp32"})
    encoder = Encoder(reranker.encoder.checkpoint, "cls", plain, reranker.settings.max_tokens)
    vectors = encoder([pair for row in asked for pair in linker.pairs(five_way_arguments(row))])
    related = [number == row.answer for row in asked for number in range(len(row.candidates))]
    return heat_maps, PairVectors(vectors, np.array(related))

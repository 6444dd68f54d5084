"""Argument-context extraction: segment each context, embed, and compare its blocks with the argument."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from argray.ace.embed import Embedder
from argray.ace.segment import segment
from argray.ace.select import similarities
from argray.corpus.sentences import Span


@dataclass(frozen=True)
class Extraction:
    """A context's blocks, and how like the argument each one is. `select` chooses among them."""

    context: str
    blocks: list[Span]
    similarities: np.ndarray

    def text(self, block: int) -> str:
        start, end = self.blocks[block]
        return self.context[start:end]


def cut_into_blocks(embedder: Embedder, contexts: Sequence[str], block_tokens: int) -> list[list[Span]]:
    tokens = embedder.encoder.vocabulary.offsets(contexts)
    return [segment(*each, block_tokens) for each in zip(contexts, tokens, strict=True)]


def extract(embedder: Embedder, arguments: Sequence[tuple[str, str]], block_tokens: int) -> list[Extraction]:
    """One extraction for each (argument, context). A context that repeats is cut and embedded once."""
    asked: dict[str, list[int]] = defaultdict(list)
    for row, (_, context) in enumerate(arguments):
        asked[context].append(row)
    blocks = dict(zip(asked, cut_into_blocks(embedder, list(asked), block_tokens), strict=True))
    block_texts = [context[start:end].strip() for context, spans in blocks.items() for start, end in spans]
    vectors = embedder([argument for argument, _ in arguments] + block_texts)

    found: dict[int, Extraction] = {}
    start = len(arguments)
    on_gpu = embedder.encoder.settings.device == "cuda"
    for context, rows in asked.items():
        end = start + len(blocks[context])
        for row, cosines in zip(rows, similarities(vectors[rows], vectors[start:end], on_gpu), strict=True):
            found[row] = Extraction(context, blocks[context], cosines)
        start = end
    return [found[row] for row in range(len(arguments))]

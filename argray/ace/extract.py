"""Argument-context extraction: segment each context, embed, and compare its blocks with the argument."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from argray.ace.embed import Embedder
from argray.ace.segment import segment
from argray.ace.select import similarities
from argray.corpus.text.sentences import Span
from argray.models.tokens import Tokenizer


@dataclass(frozen=True)
class Blocks:
    context: str
    spans: list[Span]
    tokens: list[int]
    """The number of tokens in each block."""

    def text(self, block: int) -> str:
        return self.context[slice(*self.spans[block])]


@dataclass(frozen=True)
class Extraction:
    """A context's blocks, and how like the argument each one is. `select` chooses among them."""

    blocks: Blocks
    similarities: np.ndarray


def cut_into_blocks(tokenizer: Tokenizer, contexts: Sequence[str], block_tokens: int) -> list[Blocks]:
    found = []
    for context, tokens in zip(contexts, tokenizer.offsets(contexts), strict=True):
        spans = segment(context, tokens, block_tokens)
        before = np.searchsorted([start for start, _ in tokens], [0, *(end for _, end in spans)])
        found.append(Blocks(context, spans, np.diff(before).tolist()))
    return found


def extract(embedder: Embedder, arguments: Sequence[tuple[str, str]], block_tokens: int) -> list[Extraction]:
    """Compare each argument with the blocks of its context. A repeated context is embedded once."""
    asked: dict[str, list[int]] = defaultdict(list)
    for row, (_, context) in enumerate(arguments):
        asked[context].append(row)
    cut = cut_into_blocks(embedder.tokenizer, list(asked), block_tokens)
    texts = [[blocks.text(block).strip() for block in range(len(blocks.spans))] for blocks in cut]
    of_arguments, *of_blocks = embedder.in_groups([[argument for argument, _ in arguments], *texts])

    found: dict[int, Extraction] = {}
    for rows, blocks, vectors in zip(asked.values(), cut, of_blocks, strict=True):
        cosines = similarities(of_arguments[rows], vectors, embedder.on_gpu)
        found |= {
            row: Extraction(blocks, row_cosines) for row, row_cosines in zip(rows, cosines, strict=True)
        }
    return [found[row] for row in range(len(arguments))]

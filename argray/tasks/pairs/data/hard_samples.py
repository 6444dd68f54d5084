"""Hard samples: the same pair and label, with random blocks of the reply's context."""

import functools
import random
from collections.abc import Iterator, Sequence

from argray.ace.extract import cut_into_blocks
from argray.models.tokens import Tokenizer
from argray.tasks.pairs.cross_encoder.inputs import ArgumentSpan, Block, Side, whole_blocks

SHAPES = ((4, 64), (5, 56), (8, 32))
"""(Blocks, tokens in a block), beside the paper's own six blocks of 42."""


def shapes_for(blocks: int, block_tokens: int) -> list[tuple[int, int]]:
    """Shrink the paper's shapes to a smaller context, whose quotation would lose its blocks to theirs."""
    scale = min(1, blocks * block_tokens / (6 * 42)) ** 0.5
    return [(max(1, round(scale * count)), max(1, round(scale * tokens))) for count, tokens in SHAPES]


@functools.lru_cache(maxsize=4096)
def _blocks(vocabulary: Tokenizer, context: str, block_tokens: int) -> list[Block]:
    return whole_blocks(cut_into_blocks(vocabulary, [context], block_tokens)[0])


def hard_sides(
    reply: ArgumentSpan,
    side: Side,
    right: bool,
    vocabulary: Tokenizer,
    draws: random.Random,
    shapes: Sequence[tuple[int, int]] = SHAPES,
) -> Iterator[Side]:
    """Yield three sides for a true reply and one for a wrong one, which moves the classes to 1:2."""
    for count, block_tokens in shapes if right else [draws.choice(shapes)]:
        blocks = _blocks(vocabulary, reply.context, block_tokens)
        yield side._replace(blocks=draws.sample(blocks, min(count, len(blocks))))

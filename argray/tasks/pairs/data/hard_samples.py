"""Hard samples: the same pair and label, with random blocks of the reply's context."""

import functools
import random
from collections.abc import Iterator

from argray.ace.extract import cut_into_blocks
from argray.models.tokens import Tokenizer
from argray.tasks.pairs.cross_encoder.inputs import ArgumentSpan, Block, Side, whole_blocks

SHAPES = ((4, 64), (5, 56), (8, 32))
"""(Blocks, tokens in a block)."""


@functools.lru_cache(maxsize=4096)
def _blocks(vocabulary: Tokenizer, context: str, block_tokens: int) -> list[Block]:
    return whole_blocks(cut_into_blocks(vocabulary, [context], block_tokens)[0])


def hard_sides(
    reply: ArgumentSpan, side: Side, right: bool, vocabulary: Tokenizer, draws: random.Random
) -> Iterator[Side]:
    """Yield three sides for a true reply and one for a wrong one, which moves the classes to 1:2."""
    for count, block_tokens in SHAPES if right else [draws.choice(SHAPES)]:
        blocks = _blocks(vocabulary, reply.context, block_tokens)
        yield side._replace(blocks=draws.sample(blocks, min(count, len(blocks))))

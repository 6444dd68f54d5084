"""The cross-encoder's input: `[CLS] quotation, its blocks [SEP] reply, its blocks [SEP]`."""

from collections.abc import Sequence
from typing import NamedTuple

from argray.ace.embed import Embedder
from argray.ace.extract import Blocks, Extraction, extract
from argray.ace.select import select
from argray.corpus.text.sentences import Span
from argray.models.tokens import Pair
from argray.tasks.pairs.settings import ReadingSettings

_SPECIAL_TOKENS = 4
_NEIGHBOUR_BONUS = 0.5
_SHORTEST_REST = 12
"""A block is context only if this many of its characters lie outside the argument."""


class ArgumentSpan(NamedTuple):
    """A quoted passage or a reply paragraph, as a span of the message that is its context."""

    context: str
    span: Span

    @property
    def text(self) -> str:
        """Return the passage itself, cut out of the message around it."""
        return self.context[slice(*self.span)]


class Block(NamedTuple):
    start: int
    text: str
    tokens: int


class Side(NamedTuple):
    """An argument and its chosen blocks, of which the last is the first to go when room is short."""

    argument: str
    tokens: int
    blocks: Sequence[Block]


def whole_blocks(blocks: Blocks) -> list[Block]:
    """Return every block of a context, each with its offset, text and token count."""
    return [Block(span[0], blocks.text(n).strip(), blocks.tokens[n]) for n, span in enumerate(blocks.spans)]


def _around(argument: ArgumentSpan, extraction: Extraction, bonus: float) -> tuple[list[Block], list[float]]:
    """Cut the argument out of its blocks and score the rest, with a bonus for its neighbours."""
    (start, end), blocks, scores = argument.span, [], []
    found = zip(extraction.blocks.spans, extraction.blocks.tokens, extraction.similarities, strict=True)
    for (first, last), tokens, cosine in found:
        for a, b in ((first, min(last, start)), (max(first, end), last)):
            if b - a >= _SHORTEST_REST:
                between = argument.context[b:start] if b <= start else argument.context[end:a]
                text = argument.context[a:b]
                gap = text[len(text.rstrip()) :] if b <= start else text[: len(text) - len(text.lstrip())]
                beside = len(between) < _SHORTEST_REST and "\n\n" not in between + gap
                blocks.append(Block(a, text.strip(), -(-tokens * (b - a) // (last - first))))
                scores.append(cosine + bonus * beside)
    return blocks, scores


def sides(
    arguments: Sequence[ArgumentSpan], embedder: Embedder, settings: ReadingSettings
) -> dict[ArgumentSpan, Side]:
    """Choose the blocks of context for each distinct argument."""
    distinct = list(dict.fromkeys(arguments))
    sizes = map(len, embedder.tokenizer.offsets([argument.text for argument in distinct]))
    found = {argument: Side(argument.text, size, ()) for argument, size in zip(distinct, sizes, strict=True)}
    if settings.selection == "none":
        return found
    extractions = extract(
        embedder, [(argument.text, argument.context) for argument in distinct], settings.block_tokens
    )
    for argument, extraction in zip(distinct, extractions, strict=True):
        if settings.neighbours or not settings.repeat_argument:
            blocks, scores = _around(argument, extraction, _NEIGHBOUR_BONUS * settings.neighbours)
        else:
            blocks, scores = whole_blocks(extraction.blocks), extraction.similarities.tolist()
        kept = select(scores, settings.blocks, settings.selection, seed=argument.text)
        found[argument] = found[argument]._replace(blocks=[blocks[number] for number in kept])
    return found


def compose(quotation: Side, reply: Side, settings: ReadingSettings) -> Pair:
    """Join each argument to its blocks, dropping blocks until the pair fits `max_tokens`."""
    kept = [list(quotation.blocks), list(reply.blocks)]
    room = settings.max_tokens - _SPECIAL_TOKENS - quotation.tokens - reply.tokens
    while any(kept) and sum(block.tokens for blocks in kept for block in blocks) > room:
        max(kept, key=len).pop()
    joint = " | " if settings.neighbours or not settings.repeat_argument else " "
    first, second = (
        joint.join([side.argument, *(block.text for block in sorted(blocks))])
        for side, blocks in zip((quotation, reply), kept, strict=True)
    )
    return first, second

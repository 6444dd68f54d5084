"""Training examples: groups of pairs, each with its label and the ranker's score."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from argray.ace.embed import Embedder
from argray.tasks.pairs.benchmarks.marks import as_reply, is_right
from argray.tasks.pairs.cross_encoder.inputs import ArgumentSpan, Pair, compose, sides
from argray.tasks.pairs.data.hard_samples import hard_sides, shapes_for
from argray.tasks.pairs.data.rows import FiveWay, Labelled
from argray.tasks.pairs.linker import five_way_arguments
from argray.tasks.pairs.ranker.outputs import SHORTLIST, Shortlist, softmax
from argray.tasks.pairs.settings import TrainPairsConfig

_SURE = 0.85
_RIVALS = 3


class Choice(NamedTuple):
    """A passage against several replies, or a reply against several sentences."""

    arguments: list[tuple[ArgumentSpan, ArgumentSpan]]
    right: list[bool]
    priors: list[float]
    """The ranker's logits."""
    five_way: bool

    @property
    def is_open(self) -> bool:
        """Whether the cross-encoder has something to learn: the ranker is in doubt, and it matters."""
        return any(self.right) and not all(self.right) and softmax(np.array(self.priors)).max() < _SURE

    def narrowed(self) -> "Choice":
        """Drop the replies that the ranker all but rules out, which cost time and teach little."""
        kept = np.argsort(self.priors)[-_RIVALS:] if self.five_way else range(len(self.right))
        arguments, right, priors = self.arguments, self.right, self.priors
        return Choice(
            [arguments[n] for n in kept], [right[n] for n in kept], [priors[n] for n in kept], self.five_way
        )


class Group(NamedTuple):
    """A choice as the cross-encoder reads it."""

    pairs: list[Pair]
    right: list[bool]
    priors: list[float]
    five_way: bool

    def apart(self) -> Iterator["Group"]:
        """Yield each pair as a group of its own."""
        for pair, right, prior in zip(self.pairs, self.right, self.priors, strict=True):
            yield Group([pair], [right], [prior], self.five_way)


def five_way_choice(row: FiveWay, priors: np.ndarray) -> Choice:
    """Turn a five-way row into a training choice among its replies, with the ranker's scores."""
    right = [number == row.answer for number in range(len(row.candidates))]
    return Choice(five_way_arguments(row), right, priors.tolist(), five_way=True)


def link_choice(row: Labelled, shortlist: Shortlist, count: int = SHORTLIST) -> Choice:
    """Turn a labelled link into a training choice among the ranker's `count` best sentences."""
    right = [is_right(row, start) for start, _ in shortlist.sentences[:count]]
    priors = np.log(shortlist.probabilities[:count]).tolist()
    return Choice(as_reply(row).arguments(shortlist, count), right, priors, five_way=False)


def groups(
    choices: Sequence[Choice], embedder: Embedder, config: TrainPairsConfig, hard: bool = False
) -> list[Group]:
    """Return what the cross-encoder reads of each choice. With `hard`, hard samples are added."""
    arguments = [argument for choice in choices for pair in choice.arguments for argument in pair]
    side, found = sides(arguments, embedder, config), []
    shapes = shapes_for(config.blocks, config.block_tokens)
    for choice in choices:
        group = Group([], [], [], choice.five_way)
        for (quotation, reply), right, prior in zip(
            choice.arguments, choice.right, choice.priors, strict=True
        ):
            draws = random.Random(f"{config.seed} {quotation.text} {reply.text}")  # alike on any worker
            more = hard_sides(reply, side[reply], right, embedder.tokenizer, draws, shapes) if hard else ()
            for reply_side in (side[reply], *more):
                group.pairs.append(compose(side[quotation], reply_side, config))
                group.right.append(right)
                group.priors.append(prior)
        found.append(group)
    return found

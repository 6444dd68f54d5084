"""Training examples: groups of pairs, each with its label and the ranker's score."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from argray.ace.embed import Embedder
from argray.tasks.pairs.benchmarks.marks import as_reply, is_right
from argray.tasks.pairs.cross_encoder.inputs import Argument, Pair, compose, sides
from argray.tasks.pairs.data.hard_samples import hard_sides
from argray.tasks.pairs.data.rows import FiveWay, Labelled
from argray.tasks.pairs.linker import answer_rows, five_way_arguments
from argray.tasks.pairs.ranker.documents import Documents
from argray.tasks.pairs.ranker.judgement import SHORTLIST, Shortlist, softmax
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.settings import TrainPairsConfig

_SURE = 0.85
_RIVALS = 3


class Question(NamedTuple):
    """A passage against several replies, or a reply against several sentences."""

    arguments: list[tuple[Argument, Argument]]
    right: list[bool]
    priors: list[float]
    """The ranker's logits."""
    five_way: bool

    @property
    def is_open(self) -> bool:
        """The cross-encoder has something to learn here: the ranker is in doubt, and the choice matters."""
        return any(self.right) and not all(self.right) and softmax(np.array(self.priors)).max() < _SURE

    def narrowed(self) -> "Question":
        """Replies that the ranker all but rules out cost time and teach little."""
        kept = np.argsort(self.priors)[-_RIVALS:] if self.five_way else range(len(self.right))
        arguments, right, priors = self.arguments, self.right, self.priors
        return Question(
            [arguments[n] for n in kept], [right[n] for n in kept], [priors[n] for n in kept], self.five_way
        )


class Group(NamedTuple):
    """A question as the cross-encoder reads it."""

    pairs: list[Pair]
    right: list[bool]
    priors: list[float]
    five_way: bool

    def apart(self) -> Iterator["Group"]:
        for pair, right, prior in zip(self.pairs, self.right, self.priors, strict=True):
            yield Group([pair], [right], [prior], self.five_way)


def five_way_questions(rows: Sequence[FiveWay], documents: Documents, ranker: Ranker) -> list[Question]:
    rows = sorted(rows, key=lambda row: (row.thread, row.quotation_context))  # so that judgements are reused
    return [
        Question(
            five_way_arguments(row),
            [number == row.answer for number in range(len(row.candidates))],
            ranker.answer(features).tolist(),
            five_way=True,
        )
        for row, features in zip(rows, answer_rows(rows, documents, ranker), strict=True)
    ]


def link_question(row: Labelled, shortlist: Shortlist, count: int = SHORTLIST) -> Question:
    right = [is_right(row, start) for start, _ in shortlist.sentences[:count]]
    priors = np.log(shortlist.chances[:count]).tolist()
    return Question(as_reply(row).arguments(shortlist, count), right, priors, five_way=False)


def groups(
    questions: Sequence[Question], embedder: Embedder, config: TrainPairsConfig, hard: int
) -> Iterator[Group]:
    """The first `hard` questions get hard samples."""
    side = sides([each for asked in questions for pair in asked.arguments for each in pair], embedder, config)
    chance = random.Random(config.seed)
    for number, asked in enumerate(questions):
        group = Group([], [], [], asked.five_way)
        for (quotation, reply), right, prior in zip(asked.arguments, asked.right, asked.priors, strict=True):
            more = hard_sides(reply, side[reply], right, embedder.vocabulary, chance) if number < hard else ()
            for each in (side[reply], *more):
                group.pairs.append(compose(side[quotation], each, config))
                group.right.append(right)
                group.priors.append(prior)
        yield group

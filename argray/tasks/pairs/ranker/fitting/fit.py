"""Fitting the link model: on quoted links first, then on unquoted ones, and last on five-way rows."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from argray.ace.embed import Embedder
from argray.corpus.text.sentences import paragraph_spans
from argray.errors import UserError
from argray.tasks.pairs.data.reading import AnyRow, both_kinds
from argray.tasks.pairs.data.rows import FiveWay, Link, Unquoted
from argray.tasks.pairs.linker import answer_rows, five_way_arguments
from argray.tasks.pairs.ranker.documents import Documents
from argray.tasks.pairs.ranker.fitting.fit_network import Lesson, Recipe, taught, untrained
from argray.tasks.pairs.ranker.fitting.fit_perceptron import Case, fit_perceptron
from argray.tasks.pairs.ranker.fitting.lessons import balanced, lessons_of
from argray.tasks.pairs.ranker.perceptron import Perceptron
from argray.tasks.pairs.ranker.ranker import SIGNALS, Ranker
from argray.tasks.pairs.ranker.signals.lexical import count_rarity
from argray.tasks.pairs.ranker.signals.word_matches import Lexicon

FROM_NOTHING = Recipe(6, 4e-3, 64), Recipe(5, 2e-3, 32)
ADAPTING = Recipe(4, 3e-4, 32, steadiness=1), Recipe(6, 5e-4, 16, steadiness=1)
"""For the quoted links, and for the unquoted ones."""
_REPLAYED = 0.4
"""Quoted links for each unquoted one, so that what they taught is not forgotten."""
_FIVE_WAY_ROWS_A_FORUM = 2500


class Labels(NamedTuple):
    quoted: list[Link]
    unquoted: list[Unquoted]
    five_way: list[FiveWay]

    @classmethod
    def of(cls, rows: Sequence[AnyRow], seed: int) -> Self:
        quoted, five_way = both_kinds(rows, seed)
        return cls(quoted, [row for row in rows if isinstance(row, Unquoted)], five_way)

    def texts(self) -> list[str]:
        asked = [each.context for row in self.five_way for pair in five_way_arguments(row) for each in pair]
        return [text for row in (*self.quoted, *self.unquoted) for text in (row.parent, row.comment)] + asked


def untaught_ranker(labels: Labels, embedder: Embedder) -> Ranker:
    """It knows the words of these texts, and has no weights yet."""
    if not (labels.five_way and labels.unquoted):
        raise UserError("--start nothing needs unquoted links, and a thread with five quoted links or more")
    texts = set(labels.texts())
    rarity = count_rarity({text[a:b] for text in texts for a, b in paragraph_spans(text)})
    return Ranker([], {}, SIGNALS, rarity, Lexicon.of(texts, embedder), Perceptron(*[np.zeros(0)] * 7))


def learn_quoted(ranker: Ranker, quoted: Sequence[Lesson], recipe: Recipe, seed: int) -> Ranker:
    return taught(ranker, [balanced(quoted)] * recipe.epochs, recipe, seed)


def learn_unquoted(
    ranker: Ranker, unquoted: Sequence[Lesson], quoted: Sequence[Lesson], recipe: Recipe, seed: int
) -> Ranker:
    """A quoted link counts as half a label of the scope `sentence`."""
    chance, quoted, epochs = random.Random(seed), balanced(quoted), []
    count, weights = min(len(quoted), int(_REPLAYED * len(unquoted))), [each.weight for each in quoted]
    for _ in range(recipe.epochs):
        replayed = [
            each._replace(weight=1.0, scopes_P3=np.outer(each.targets_PS.any(1), [0.5, 0, 0]))
            for each in (chance.choices(quoted, weights, k=count) if count else ())
        ]
        epochs.append(balanced(unquoted) + replayed)
    return taught(ranker, epochs, recipe, seed)


def fit_ranker(labels: Labels, documents: Documents, start: Ranker, seed: int) -> Ranker:
    quoted = lessons_of(labels.quoted, documents, start.lexicon)
    unquoted = lessons_of(labels.unquoted, documents, start.lexicon)
    first, second = ADAPTING if start.members else FROM_NOTHING
    ranker = start if start.members else untrained(start, quoted + unquoted, seed)
    ranker = learn_unquoted(learn_quoted(ranker, quoted, first, seed), unquoted, quoted, second, seed)

    forums = defaultdict(list)
    for row in random.Random(seed).sample(labels.five_way, len(labels.five_way)):
        forums[row.forum].append(row)
    rows = [row for some in forums.values() for row in some[:_FIVE_WAY_ROWS_A_FORUM]]
    rows.sort(key=lambda row: (row.thread, row.quotation_context))  # so that a message's signals are reused
    asked = zip(rows, answer_rows(rows, documents, ranker), strict=True)
    cases = [Case(each, np.arange(len(each)) == row.answer) for row, each in asked]
    return replace(ranker, answer=fit_perceptron(cases, seed, start.answer if start.members else None))

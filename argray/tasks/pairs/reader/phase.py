"""The reader's phase of training, and fitting on dev data how it is joined to the ranker."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from argray.models.settings import InferenceSettings
from argray.tasks.pairs.benchmarks.links import link_scores
from argray.tasks.pairs.data.rows import Labelled
from argray.tasks.pairs.data.stances import labelled_stances, log_priors
from argray.tasks.pairs.ranker.fitting.corpus import LinkCorpus
from argray.tasks.pairs.ranker.outputs import Shortlist
from argray.tasks.pairs.reader import lessons
from argray.tasks.pairs.reader.lessons import Lesson, Taught
from argray.tasks.pairs.reader.network import ReaderNetwork, reader_network
from argray.tasks.pairs.reader.passes import Excerpt
from argray.tasks.pairs.reader.reader import BUILTIN, Blend, Reader, Reading
from argray.tasks.pairs.settings import BUILTIN_NAME, TrainPairsConfig
from argray.training.batches import of_like_size
from argray.training.parallel import in_shares
from argray.training.task import Outputs, Phase, Prepared, Weights

_BALANCE = 0.5
"""How far a forum's own shares of the stances are kept out of the reader."""
_RANKER_ALONE = 1.0, 0.0
_PULL = 10
"""Towards the weights of training, so that a few dev rows move them only a little."""


class Checked(NamedTuple):
    """The corpus with its trained ranker, the excerpts of the dev lessons that have one, and the blend
    that holds where the dev data says nothing."""

    corpus: LinkCorpus
    taught: list[Taught]
    start: Blend


_Read = tuple[Labelled, tuple[Shortlist, Excerpt, Reading, int]]


def _read(outputs: Outputs, prepared: Prepared[Lesson]) -> list[_Read]:
    """Return each dev link, with what a `Blend` takes."""
    said = lessons.readings(outputs, prepared.dev)
    return [
        (row, (excerpt.shortlists[turn], excerpt, Reading(*map(Tensor.numpy, reading)), turn))
        for (excerpt, rows), reading in zip(prepared.shared.taught, said, strict=False)
        for turn, own in enumerate(rows)
        for row in own
    ]


def _fitted(start: Sequence[float], marked: Sequence[tuple[np.ndarray, np.ndarray]]) -> Sequence[float]:
    """Return the two models' weights under which the marked answers are likeliest."""
    if not marked:
        return start
    logits = np.hstack([logits for logits, _ in marked])
    right, firsts = (
        np.hstack([right for _, right in marked]),
        np.cumsum([0, *(len(r) for _, r in marked[:-1])]),
    )

    def loss(weights: np.ndarray) -> float:
        scores = weights @ logits
        every, wanted = (
            np.logaddexp.reduceat(some, firsts) for some in (scores, np.where(right, scores, -1e4))
        )
        return (every - wanted).sum() + _PULL * np.square(weights - start).sum()

    return minimize(loss, start, bounds=[(0, 2)] * 2).x.tolist()


def blended(outputs: Outputs, prepared: Prepared[Lesson]) -> tuple[Blend, list[Labelled], list[Shortlist]]:
    """Fit the blend to the dev links, and return it with those and their shortlists."""
    read, marked = _read(outputs, prepared), {name: list[Any]() for name in Blend._fields}
    for row, parts in read:
        labels = lessons.answers([row], parts[0].sentences)
        for name, logits in zip(Blend._fields, Blend.logits(*parts), strict=True):
            if (right := labels[name][: logits.shape[1]] == 1).any():
                marked[name].append((logits, right))
    blend = Blend(*map(_fitted, prepared.shared.start, marked.values()))
    return blend, [row for row, _ in read], [blend(*parts) for _, parts in read]


def _stance_scores(outputs: Outputs, dev: Sequence[Lesson]) -> dict[str, float]:
    from sklearn.metrics import f1_score

    labels = np.concatenate([lesson.labels["stance"] for lesson in dev])
    known, said = labels.any(1), outputs["stances_P3"].argmax(1).numpy()
    return (
        {"stance_f1": f1_score(labels[known].argmax(1), said[known], average="macro")} if known.any() else {}
    )


class ReaderPhase(Phase[TrainPairsConfig, Lesson]):
    name, metric = "Reader", "link_accuracy"

    def examples(self, prepared: Prepared[Any], weights: Weights) -> Prepared[Lesson]:
        """The reader learns to correct the ranker as it began, which has not learnt these rows by heart."""
        corpus: LinkCorpus = prepared.shared.after(weights)
        before = prepared.shared if self.config.start == BUILTIN_NAME else corpus
        train, dev = corpus.train, corpus.dev
        labelled: list[Any] = [*train.unquoted, *train.stances]
        stances = [(lessons.source_of(row), labelled_stances(row)) for row in labelled]
        overall = log_priors(("", label) for _, label in stances).get("")
        leaning = {source: _BALANCE * (own - overall) for source, own in log_priors(stances).items()}

        def link_lessons(rows: Sequence[Labelled]) -> list[Lesson]:
            return [lessons.link_lesson(*one, leaning) for one in lessons.taught(rows, before)]

        found = [
            lesson for rows in (train.quoted, train.unquoted) for lesson in in_shares(link_lessons, rows)
        ]
        found += [lessons.stance_lesson(row, leaning) for row in train.stances]
        if self.config.encoder == BUILTIN_NAME:
            found = in_shares(self._distilled, found)
        checked = in_shares(functools.partial(lessons.taught, corpus=corpus), dev.links)
        asked = [lessons.link_lesson(excerpt, rows, {}) for excerpt, rows in checked]
        asked += [lessons.stance_lesson(row, {}) for row in dev.stances]
        knows_scope = train.unquoted or self.config.encoder == BUILTIN_NAME
        start = (
            Blend() if knows_scope else Blend(main=_RANKER_ALONE, scope=_RANKER_ALONE, central=_RANKER_ALONE)
        )
        return Prepared(found, asked, Checked(corpus, checked, start))

    def _distilled(self, some: Sequence[Lesson]) -> list[Lesson]:
        """Fill in what the built-in reader says, which is quicker to ask as scoring does."""
        runtime = InferenceSettings(device=self.config.device, threads=torch.get_num_threads())
        said = Reader(BUILTIN, runtime)([lesson.shown for lesson in some])
        return [
            lessons.distilled(lesson, Reading(*map(torch.from_numpy, its)))
            for lesson, its in zip(some, said, strict=True)
        ]

    def build(self, prepared: Prepared[Lesson]) -> ReaderNetwork:
        return reader_network(self.config.encoder, self.config, self.config.dropout)

    def cost(self, example: Lesson) -> float:
        return example.shown.size

    def batches(self, examples: Sequence[Lesson], random: np.random.Generator) -> list[list[int]]:
        """Quoted links mostly come first, since scoring asks only about paragraphs that quote nothing."""
        turns = random.random(len(examples)) ** [4 if example.is_quoted else 1 for example in examples]
        return of_like_size(turns.argsort(), list(map(self.cost, examples)), self.config.batch_size, random)

    def parameter_groups(self, model: ReaderNetwork) -> list[dict[str, Any]]:
        return model.parameter_groups(self.config.learning_rate)

    def loss(self, model: ReaderNetwork, outputs: Outputs, examples: Sequence[Lesson]) -> dict[str, Tensor]:
        return lessons.losses(examples, outputs)

    def measure(self, outputs: Outputs, prepared: Prepared[Lesson]) -> dict[str, float]:
        """`link_accuracy` is that of the quoted dev links where there are no others."""
        scores = link_scores(*blended(outputs, prepared)[1:], prepared.shared.corpus.ranker)
        return {self.metric: scores.get("recall_at_1", 0.0)} | scores | _stance_scores(outputs, prepared.dev)

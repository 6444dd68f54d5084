"""Designs of the reader, each trained on the same passes and scored on a forum that is left out.

python -m benchmarks.reader_designs runs/reader/data/unquoted.jsonl.gz runs/designs [--forum college]

Half of the other forums' threads train a small ranker from nothing, and the rest train each reader to correct
it. So the left-out forum gives only the blend's eight numbers. A rerun keeps each finished design's answers.
"""

import argparse
import pickle
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from argray.files import locate
from argray.tasks.pairs.cross_encoder.losses import contrastive
from argray.tasks.pairs.data.stances import read_rows
from argray.tasks.pairs.ranker.documents import embed_texts
from argray.tasks.pairs.ranker.fitting.corpus import Labels, LinkCorpus, untrained_ranker
from argray.tasks.pairs.reader import lessons
from argray.tasks.pairs.reader.lessons import Lesson, Taught
from argray.tasks.pairs.reader.network import ReaderNetwork
from argray.tasks.pairs.reader.passes import Excerpt
from argray.tasks.pairs.reader.phase import ReaderPhase
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.loop import Trainer
from argray.training.task import Outputs, Prepared, Weights
from benchmarks import ranker_training
from benchmarks.reader_curve import marks, show
from recipes.pairs.other_embedder import first_threads
from recipes.steps import config_of

_CONTRASTIVE_WEIGHT, _TEMPERATURE = 0.3, 0.1
_SHORT_RUN = {"batch_size": 4, "learning_rate": 1e-4}
"""A new head learns no stance in a hundred steps, so a short run takes more steps of fewer passes."""


class Plain(ReaderPhase):
    def phases(self) -> list["Plain"]:
        return [self]

    def examples(self, prepared: Prepared[Any], weights: Weights) -> Prepared[Lesson]:
        return Prepared(prepared.train, [])


class Contrastive(Plain):
    """Paragraphs of one scope are drawn together, by the mean states of their tokens."""

    def build(self, prepared: Prepared[Lesson]) -> ReaderNetwork:
        model, self.paragraphs = super().build(prepared), list[Tensor]()
        model.head.register_forward_pre_hook(
            lambda _, inputs: self.paragraphs.append(inputs[0]["paragraphs"])
        )
        return model

    def loss(self, model: ReaderNetwork, outputs: Outputs, examples: Sequence[Lesson]) -> dict[str, Tensor]:
        scopes = torch.from_numpy(np.concatenate([lesson.labels["scope"] for lesson in examples]))
        known, vectors, self.paragraphs = scopes.any(1), torch.cat(self.paragraphs), []
        added = contrastive(vectors[known], scopes[known].argmax(1), _TEMPERATURE)
        return {"loss": super().loss(model, outputs, examples)["loss"] + _CONTRASTIVE_WEIGHT * added}


def _hard(taught: Taught, draw: random.Random) -> Taught:
    """As in the paper, the context is drawn at random. Here that is the sentences beside the targets."""
    (shortlists, shown), rows = taught.excerpt, [row for own in taught.rows for row in own]
    targets = lessons.answers(rows, shown)["target"]
    kept = [span for span, is_target in zip(shown, targets, strict=False) if is_target]
    others = [span for span in shortlists[0].sentences if span not in kept]
    drawn = draw.sample(others, len(shown) - len(kept))
    return taught._replace(excerpt=Excerpt(shortlists, sorted(kept + drawn)))


def _corpus(given: argparse.Namespace) -> LinkCorpus:
    """Return the small ranker, with the rows that train the readers and those that score them."""
    rows: list[Any] = read_rows(given.labels)
    others = first_threads(((row.thread, row) for row in rows if row.forum != given.forum), len(rows))
    test = first_threads(((row.thread, row) for row in rows if row.forum == given.forum), given.rows)
    half = len(others) // 2
    own, train, dev = (Labels([], some, []) for some in (others[:half], others[half:], test))
    embedder = ranker_training.default_embedder()
    embedded = embed_texts([*own.texts(), *train.texts(), *dev.texts()], embedder)
    if not (file := given.out / "ranker.pickle").exists():
        blank = LinkCorpus(own, dev, embedded, untrained_ranker(own, embedded, embedder, 0, members=1))
        file.write_bytes(pickle.dumps(ranker_training.trained(blank, own, start="nothing").ranker))
    return LinkCorpus(train, dev, embedded, pickle.loads(file.read_bytes()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=locate)
    parser.add_argument("out", type=Path)
    parser.add_argument("--forum", default="college")
    parser.add_argument("--passes", type=int, default=2000, help="to train on")
    parser.add_argument("--rows", type=int, default=1000, help="of the left-out forum")
    given, draw = parser.parse_args(), random.Random(0)
    given.out.mkdir(parents=True, exist_ok=True)
    corpus, settings = _corpus(given), config_of("reader")["train"] | _SHORT_RUN
    taught = draw.sample(lessons.taught(corpus.train.unquoted, corpus), given.passes)
    hard = [_hard(one, draw) if number % 2 else one for number, one in enumerate(taught)]
    untrained = Prepared[Any]([], [], replace(corpus, train=Labels([], [], [])))
    prepared = ReaderPhase(TrainPairsConfig.parse(settings)).examples(untrained, {})
    other = {"encoder": "cross-encoder/nli-MiniLM2-L6-H768", "frozen_layers": 4, "learning_rate": 6e-5}
    designs: dict[str, tuple[Any, list[Taught], dict[str, Any]]] = {
        "as shipped": (Plain, taught, {}),
        "nli-MiniLM2-L6-H768": (Plain, taught, other),
        "hard samples": (Plain, hard, {}),
        "contrastive loss": (Contrastive, taught, {}),
    }
    first = None
    for name, (phase, some, changes) in designs.items():
        if not (file := given.out / f"{name}.answers").exists():
            train = [lessons.link_lesson(*one, {}) for one in some]
            trainer = Trainer(phase(TrainPairsConfig.parse(settings | changes)), Prepared(train, []))
            trainer.fit()
            torch.save(trainer.objective.predict(prepared.dev), file)
        rows, found = marks(torch.load(file, weights_only=True), prepared)
        if first is None:
            first, alone = found, ranker_training.marks(corpus, rows)
            print(f"The ranker alone: {100 * alone.mean():.1f}. The first design is compared with it.")
        show(name, rows, found, alone[:, None] if first is found else first)


if __name__ == "__main__":
    main()

"""The built-in reader's accuracy on the held-out labels, against the passes that it has been trained on.

python -m benchmarks.reader_curve runs/reader/data/held-out.jsonl.gz CHECKPOINT... [--plot FILE]

A CHECKPOINT is a copy of the `state.pt` that `recipes.reader` writes every five minutes. Its answers are
kept beside it. The reader reads every paragraph in fp32, and the blend is fitted to each checkpoint.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.metrics import f1_score

from argray.evaluation.intervals import compare
from argray.files import locate
from argray.tasks.pairs.benchmarks.marks import is_right
from argray.tasks.pairs.data.rows import STANCES
from argray.tasks.pairs.data.stances import read_rows
from argray.tasks.pairs.ranker.documents import embed_texts
from argray.tasks.pairs.ranker.fitting.corpus import Labels, LinkCorpus
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.reader.lessons import Lesson
from argray.tasks.pairs.reader.phase import ReaderPhase, blended
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.parallel import Objective
from argray.training.task import Outputs, Prepared
from benchmarks.ranker_training import default_embedder
from benchmarks.ranker_training import marks as ranker_marks
from recipes.steps import config_of


def marks(outputs: Outputs, prepared: Prepared[Lesson]) -> tuple[list[Any], np.ndarray]:
    """Return the dev rows, and for each whether its link is right, its stance and the reader's."""
    _, rows, found = blended(outputs, prepared)
    links: Any = zip(rows, map(prepared.shared.corpus.ranker.predict, found), strict=True)
    return rows, np.array(
        [
            (is_right(row, link.passage[0], link.scope), STANCES.index(row.stance), np.argmax(link.stance))
            for row, link in links
        ]
    )


def scores(marks: np.ndarray) -> dict[str, float]:
    stance = {"Stance F1": f1_score(marks[:, 1], marks[:, 2], average="macro")} if marks.shape[1] > 1 else {}
    return {"Link accuracy": marks[:, 0].mean()} | stance


def show(name: str, rows: Sequence[Any], marks: np.ndarray, before: np.ndarray) -> None:
    """Print the scores, and their paired differences from those `before`."""
    gains = compare(scores, marks[:, : before.shape[1]], before, [row.thread for row in rows])
    shown = [f"{metric} {100 * value:.1f}" for metric, value in scores(marks).items()]
    shown += ["{:+.1f} ({:.1f} to {:.1f})".format(*(100 * x for x in own.values())) for own in gains.values()]
    print(name, *shown, sep="; ", flush=True)


def _plot(curve: dict[int, dict[str, float]], ranker: float, file: Path) -> None:
    figure = Figure((7.5, 2.8), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 2), next(iter(curve.values())), strict=True):
        axes.plot(list(curve), [100 * own[metric] for own in curve.values()], "o-")
        axes.set(xlabel="Passes trained on", ylabel=metric, xlim=0)
    figure.axes[0].axhline(100 * ranker, color="grey", linestyle="--", label="The ranker alone")
    figure.axes[0].legend(frameon=False, loc="upper left")
    figure.savefig(file, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("held_out", type=locate)
    parser.add_argument("checkpoints", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path)
    given, config = parser.parse_args(), TrainPairsConfig.parse(config_of("reader")["train"])
    dev = Labels.of([row for row in read_rows(given.held_out) if row.forum != "politics"], 0)
    corpus = LinkCorpus(Labels([], [], []), dev, embed_texts(dev.texts(), default_embedder()), Ranker.load())
    prepared = (phase := ReaderPhase(config)).examples(Prepared([], [], corpus), {})
    network, curve, before = phase.build(prepared), {}, None
    for file in given.checkpoints:
        stored, kept = torch.load(file, weights_only=True), file.with_suffix(".answers")
        if not kept.exists():
            network.load_state_dict(stored["weights"], strict=False)
            torch.save(Objective(phase, network, torch.device("cpu")).predict(prepared.dev), kept)
        rows, found = marks(torch.load(kept, weights_only=True), prepared)
        if before is None:
            before = alone = ranker_marks(corpus, rows)[:, None]
        passes = (stored["state"]["step"] - stored["state"]["first_step"]) * config.batch_size
        show(f"{passes:,} passes", rows, found, before)
        curve[passes], before = scores(found), found
    if given.plot:
        _plot(curve, alone.mean(), given.plot)


if __name__ == "__main__":
    main()

"""Take a few steps of a `paper` preset at its real size, stop at a checkpoint, resume, and score.

python -m benchmarks.papers pairs|valnov DATA --out FOLDER [--rows N] [--batch-size N] [--embedder NAME]

DATA is a folder that `argray reproduce` takes. Its dev rows are scored, and its test file is not read.
ValNov's two models need 16 GB of memory.
"""

import argparse
import gc
import itertools
import random
import resource
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from argray.config import COMMANDS
from argray.discovery import task_module
from argray.evaluation.data_files import read_benchmark
from argray.files import cache_folder, locate
from argray.models.loader import model_type
from argray.tasks.pairs.data.noise import json_lines
from argray.tasks.pairs.data.reading import both_kinds, read_rows, rows_of_each_thread
from argray.tasks.pairs.settings import LinkSettings
from argray.training.export import export_model
from argray.training.loop import Observer, Trainer
from argray.training.mapper import map_here
from argray.training.task import task_for


def some_rows(sources: Sequence[str], count: int, target: Path) -> Path:
    """Write five-way rows of whole threads, drawn at random, up to `count` rows; all of them for 0."""
    rows = (row for source in sources for row in both_kinds(read_rows(locate(source)), seed=0)[1])
    threads = rows_of_each_thread(rows)
    random.Random(0).shuffle(threads)
    target.write_bytes(json_lines(list(itertools.chain(*threads))[: count or None]))
    return target


class _StoppedError(Exception):
    pass


class _Steps(Observer):
    """Prints each step's loss. With a `checkpoint`, it saves the first step there and stops the run."""

    def __init__(self, checkpoint: Path | None = None) -> None:
        self.file = checkpoint

    def stepped(self, trainer: Trainer, logged: dict[str, float]) -> None:
        print(f"Step {trainer.state.step} of {trainer.steps}: loss {logged['loss']:.3f}", flush=True)
        if self.file:
            trainer.save(self.file)
            raise _StoppedError


def _first_rows(given: argparse.Namespace, split: str) -> Path:
    stem = {"pairs": "", "valnov": "TaskA_"}[given.paper] + split
    data = read_benchmark(str(next(given.data.glob(f"{stem}.*"))))
    writer = task_module(given.paper, "evaluation").noiser_for(data)
    (file := given.out / f"{split}{writer.suffix}").write_bytes(writer.file(data.rows[: given.rows]))
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=["pairs", "valnov"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=8, help="to train on, and to score")
    parser.add_argument("--batch-size", type=int, help="in place of the preset's")
    parser.add_argument("--embedder", help="in place of the preset's")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    files = {split: _first_rows(given, split) for split in ("train", "dev")}
    settings = {name: value for name in ("batch_size", "embedder") if (value := getattr(given, name))}
    config: Any = COMMANDS[f"reproduce {given.paper}"].parse({"data": given.data, "epochs": 1} | settings)
    task = task_for(config.training(**files))
    inventory, prepared = task.inventory(), task.prepare(map_here, cache_folder() / given.paper)
    device, checkpoint = torch.device("cuda" if torch.cuda.is_available() else "cpu"), given.out / "state.pt"

    try:
        Trainer(task, prepared, device).fit(_Steps(checkpoint))
    except _StoppedError:
        print(f"Stopped at a checkpoint of {checkpoint.stat().st_size / 1e9:.1f} GB", flush=True)
    gc.collect()
    trainer = Trainer(task, prepared, device, checkpoint=checkpoint)
    checkpoint.unlink()
    weights = sum(weight.numel() for weight in trainer.model.parameters())
    print(f"Resumed {weights / 1e6:.0f} million weights after step {trainer.state.step}", flush=True)
    trainer.fit(_Steps())
    trainer.optimizer.zero_grad()
    trainer.optimizer.state.clear()
    stated = export_model(trainer, inventory, locate(given.out / "model"))["dev"]
    del trainer
    gc.collect()

    dev = read_benchmark(str(files["dev"]))
    model = model_type(given.paper).at(given.out / "model").open(LinkSettings(precision="fp32"))
    for name, value in dev.statistic(dev.marks(dev.predict(model))).items():
        print(f"{name}: {value:.3f} from the stored model, and {stated[name]:.3f} in training")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{time.process_time():.0f} CPU-seconds, and at most {peak:.1f} GB")


if __name__ == "__main__":
    main()

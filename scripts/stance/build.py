"""Rebuild the built-in stance model. Its card has the whole command.

It trains in this process, and keeps each step's result in --out, so a rerun goes on where it stopped.
"""

import argparse
import json
import shutil
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from argray.corpus.text.sentences import all_sentence_spans
from argray.files import cache_folder, locate, write_bytes
from argray.models.folder import read_manifest, whole_manifest
from argray.tasks.pairs.settings import LinkSettings
from argray.tasks.stance.classifier import columns_of
from argray.tasks.stance.data.rows import LinkedRow, question_of, read_rows
from argray.tasks.stance.light.model import FILE
from argray.tasks.stance.model import CALIBRATION_FILE, StanceModel
from argray.tasks.stance.settings import TrainStanceConfig
from argray.tasks.stance.task import StanceTask
from argray.training.cache import prepare_once
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from recipes.labels.forums import add_sources, given_sources, training_messages
from recipes.labels.join import joined, read_labels
from scripts.stance.labelled_rows import labelled_rows, unlabelled_rows
from scripts.stance.made_rows import made_rows, turned_rows
from scripts.stance.weak_rows import weak_rows

ON_WEAK = {
    "start": "nothing",
    "epochs": 2,
    "learning_rate": 3e-3,
    "balance": 1,
    "batch_size": 128,
    "dropout": 0.2,
}
ON_LABELS = {"epochs": 3, "learning_rate": 2e-3}
_ON_TURNS = {"epochs": 1, "learning_rate": 7e-4}
_ONE_THREAD_IN = {"college": 2, "4forums": 4}
"""Of the large forums, for the weak labels."""
_CLAIMS = 240
BUILTIN = Path(StanceModel.at(None).folder)
_BIAS = [-0.2, -0.45, 0.0]
"""In place of the fitted one. Most of the dev rows are from debates, and most forums disagree less."""


class WordsOnly(StanceTask):
    """The weak labels are too many to embed, and are there to teach the words."""

    learns_vectors = False


def _write(path: Path, rows: Iterable[BaseModel]) -> None:
    lines = [row.model_dump_json(exclude_none=True) + "\n" for row in rows]
    write_bytes(locate(path), "".join(lines).encode())
    print(f"{path.name}: {len(lines):,} rows")


def write_rows(sources: dict[str, Path], unlabelled: int, out: Path) -> None:
    rows: dict[str, list[Any]] = {name: [] for name in ("unquoted", "short", "weak", "unlabelled", "made")}
    sentences = []
    for forum, source in sources.items():
        messages = {each.id: each for each in training_messages(forum, source)}
        part = _ONE_THREAD_IN.get(forum, 1)
        some = {
            name: each for name, each in messages.items() if zlib.crc32(each.thread_id.encode()) % part == 0
        }
        rows["unquoted"] += [LinkedRow(**row) for row in joined(read_labels(), forum, source)]
        rows["short"] += labelled_rows(forum, messages)
        rows["weak"] += weak_rows(forum, some)
        rows["unlabelled"] += unlabelled_rows(forum, some, unlabelled // len(sources))
        for each in list(some.values())[:30_000]:
            sentences += [(each.thread_id, each.text[a:b]) for a, b in all_sentence_spans(each.text)]
    rows["made"] += made_rows(sentences, _CLAIMS)
    for name, own in rows.items():
        _write(out / f"{name}.jsonl", own)


def trained(folder: Path, kind: type[StanceTask] = StanceTask, /, **settings: Any) -> Path:
    if not whole_manifest(locate(folder)):
        task = kind(TrainStanceConfig.parse(settings))
        inventory = task.inventory()
        trainer = Trainer(task, prepare_once(task, inventory, map_here, cache_folder()))
        trainer.fit()
        print(f"{folder.name}: {export_model(trainer, inventory, locate(folder))['dev']}")
    return folder


def write_taught(teacher: Path, unlabelled: Path, path: Path) -> None:
    rows, judge = read_rows(locate(unlabelled)), StanceModel.at(str(teacher)).open(LinkSettings())
    said = judge([question_of(row) for row in rows])
    _write(path, (row.model_copy(update=columns_of(each)) for row, each in zip(rows, said, strict=True)))


def install(model: Path) -> None:
    shutil.copy(model / FILE, BUILTIN)
    calibration = read_manifest(model)["calibration"] | {"bias": _BIAS}
    (BUILTIN / CALIBRATION_FILE).write_text(json.dumps({"calibration": calibration}, indent=2) + "\n")


def data_files(data: Path, split: str) -> Sequence[Path]:
    return [data / "stance" / f"{name}-{split}.jsonl.gz" for name in ("4forums", "masks")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sources(parser)
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder that holds stance/ and unquoted/"
    )
    parser.add_argument("--teacher-rows", type=int, help="the most that the cross-encoder trains on")
    parser.add_argument("--unlabelled", type=int, default=20_000, help="pairs for it to label")
    parser.add_argument("--out", type=Path, default=Path("runs/builtin-stance"))
    arguments = parser.parse_args()
    out, data = arguments.out, arguments.data
    if not (out / "made.jsonl").exists():
        write_rows(given_sources(arguments), arguments.unlabelled, out)

    dev = [data / "unquoted" / "dev.jsonl.gz", *data_files(data, "dev")]
    real = [out / "unquoted.jsonl", *data_files(data, "train")]
    labels = [*real, out / "short.jsonl", out / "made.jsonl"]
    words = trained(out / "words", WordsOnly, train=out / "weak.jsonl", dev=dev, **ON_WEAK)
    first = trained(out / "first", start=words, train=labels, dev=dev, **ON_LABELS)
    teacher = trained(
        out / "teacher", preset="accurate", start=first, train=real, dev=dev, most_rows=arguments.teacher_rows
    )
    if not (taught := out / "taught.jsonl").exists():
        write_taught(teacher, out / "unlabelled.jsonl", taught)
    student = trained(out / "student", start=words, train=[*labels, taught], dev=dev, **ON_LABELS)
    whole = [
        row for file in (*data_files(data, "train"), out / "short.jsonl") for row in read_rows(locate(file))
    ]
    _write(turned := out / "turned.jsonl", turned_rows(whole))
    install(trained(out / "final", start=student, train=[*labels, turned], dev=dev, **_ON_TURNS))
    print(f"Wrote {BUILTIN}")


if __name__ == "__main__":
    main()

"""The pair paper's ablation: train and evaluate each of its seven rows. A rerun goes on where it stopped.

python benchmarks/ablation.py --train FILE --dev FILE --test FILE --out FOLDER [--preset paper --rows 0]
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path
from typing import Any

import argray
from argray.evaluation.intervals import compare, estimate
from argray.files import digest_files, locate, read_json, write_json
from argray.pairs.benchmarks.five_way import FiveWayBenchmark
from argray.pairs.data.reading import read_rows, rows_of_each_thread
from argray.pairs.loading import PairModel
from argray.pairs.settings import LinkSettings
from argray.runtime.cluster import cluster

_PLAIN = {"contrastive": False, "hard_samples": False}
ROWS: dict[str, dict[str, Any]] = {
    "no context": _PLAIN | {"selection": "none"},
    "least similar blocks": _PLAIN | {"selection": "least"},
    "random blocks": _PLAIN | {"selection": "random"},
    "ACE": _PLAIN,
    "ACE + contrastive loss": _PLAIN | {"contrastive": True},
    "ACE + hard samples": _PLAIN | {"hard_samples": True},
    "all": {},
}


def some_rows(source: str, count: int, target: Path) -> Path:
    """Whole threads, drawn at random, up to `count` rows; all of them for 0."""
    threads = rows_of_each_thread(read_rows(locate(source)))
    random.Random(0).shuffle(threads)
    rows = [row for thread in threads for row in thread][: count or None]
    target.write_text(
        "".join(row.model_dump_json(exclude_none=True) + "\n" for row in rows), encoding="utf-8"
    )
    return target


def _percent(figure: dict[str, float], sign: str = "") -> str:
    return "{} ({} to {})".format(*(f"{100 * figure[part]:{sign}.1f}" for part in ("value", "low", "high")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--train", "--dev", "--test"):
        parser.add_argument(name, required=True, help="five-way data")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--preset", default="paper-small")
    parser.add_argument("--rows", type=int, default=500, help="training rows to use; 0 is all")
    parser.add_argument("--encoder", help="in place of the preset's")
    arguments = parser.parse_args()

    arguments.out.mkdir(parents=True, exist_ok=True)
    shared = {
        "train": some_rows(arguments.train, arguments.rows, arguments.out / "train.jsonl"),
        "dev": some_rows(arguments.dev, arguments.rows // 8, arguments.out / "dev.jsonl"),
        "preset": arguments.preset,
    } | ({"encoder": arguments.encoder} if arguments.encoder else {})
    test, marks, embedder = FiveWayBenchmark(read_rows(locate(arguments.test))), {}, None
    with cluster():
        for name, settings in ROWS.items():
            out = arguments.out / name.replace(" + ", "-").replace(" ", "-")
            model = argray.train("pairs", out=out, **shared, **settings)["model"]
            if not (said := locate(out / f"test-{digest_files([locate(arguments.test)])}.json")).exists():
                linker = PairModel.at(model).open(LinkSettings(), isolating=True)
                embedder = embedder or linker.embedder  # it remembers the blocks, which all rows share
                write_json(said, test.predict(replace(linker, embedder=embedder)))
            marks[name] = test.marks(read_json(said))
    figures = {name: estimate(test.statistic, each, test.groups()) for name, each in marks.items()}

    print("| | P@1 | MRR | P@1 less that of ACE |\n|---|---|---|---|")
    for name, metrics in figures.items():
        gain = compare(test.statistic, marks[name], marks["ACE"], test.groups())["p_at_1"]
        cells = (
            name,
            _percent(metrics["p_at_1"]),
            _percent(metrics["mrr"]),
            "" if name == "ACE" else _percent(gain, "+"),
        )
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

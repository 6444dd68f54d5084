"""The pair paper's ablation: train and evaluate each of its seven rows. A rerun goes on where it stopped.

python benchmarks/ablation.py --train FILE… --dev FILE --test FILE… --out FOLDER [--only ROW…]

A file holds five-way rows, or links to make them from.
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import argray
from argray.evaluation.intervals import compare, estimate
from argray.files import digest_value, locate, read_json, write_json
from argray.runtime.cluster import cluster
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark
from argray.tasks.pairs.data.reading import both_kinds, read_rows, rows_of_each_thread
from argray.tasks.pairs.data.rows import FiveWay
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import LinkSettings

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
_BASELINES = "no context", "ACE"
_DEV_ROWS = 100
"""They only choose among the epochs."""


def five_way(source: str) -> list[FiveWay]:
    return both_kinds(read_rows(locate(source)), seed=0)[1]


def some_rows(sources: Sequence[str], count: int, target: Path) -> Path:
    """Whole threads, drawn at random, up to `count` rows; all of them for 0."""
    threads = rows_of_each_thread(row for source in sources for row in five_way(source))
    random.Random(0).shuffle(threads)
    rows = [row for thread in threads for row in thread][: count or None]
    target.write_text(
        "".join(row.model_dump_json(exclude_none=True) + "\n" for row in rows), encoding="utf-8"
    )
    return target


def _percent(figure: dict[str, float], sign: str = "") -> str:
    return "{} ({} to {})".format(*(f"{100 * figure[part]:{sign}.1f}" for part in ("value", "low", "high")))


def _print_table(tests: Sequence[FiveWayBenchmark], marks: dict[str, list[np.ndarray]]) -> None:
    """The tests together, and last each one's P@1."""
    statistic, groups = FiveWayBenchmark.statistic, [thread for test in tests for thread in test.groups()]
    pooled = {name: np.concatenate(runs) for name, runs in marks.items()}
    baselines = [name for name in _BASELINES if name in marks]
    titles = ["", "P@1", "MRR", *(f"P@1 less that of {name}" for name in baselines), "P@1 by file"]
    print(f"{len(groups):,} rows\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for name, own in pooled.items():
        metrics = estimate(statistic, own, groups)
        gains = [
            "" if other == name else _percent(compare(statistic, own, pooled[other], groups)["p_at_1"], "+")
            for other in baselines
        ]
        apart = ", ".join(f"{100 * statistic(runs)['p_at_1']:.1f}" for runs in marks[name])
        cells = name, _percent(metrics["p_at_1"]), _percent(metrics["mrr"]), *gains, apart
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", nargs="+", required=True)
    parser.add_argument("--dev", required=True)
    parser.add_argument("--test", nargs="+", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), help="rows of the table")
    parser.add_argument("--preset", default="paper-small")
    parser.add_argument("--rows", type=int, default=500, help="training rows to use; 0 is all")
    parser.add_argument("--encoder", help="in place of the preset's")
    parser.add_argument("--embedder", help="in place of the preset's")
    parser.add_argument("--threads", type=int, help="of one worker, which leaves the other cores free")
    given = parser.parse_args()

    given.out.mkdir(parents=True, exist_ok=True)
    shared = {
        "train": some_rows(given.train, given.rows, given.out / "train.jsonl"),
        "dev": some_rows([given.dev], _DEV_ROWS, given.out / "dev.jsonl"),
        "preset": given.preset,
    }
    shared |= {name: model for name in ("encoder", "embedder") if (model := getattr(given, name))}
    shared |= {"workers": 1, "threads": given.threads} if given.threads else {}
    tests, embedder = [FiveWayBenchmark(five_way(file)) for file in given.test], None
    marks: dict[str, list[np.ndarray]] = {name: [] for name in given.only}
    with cluster():
        for name, found in marks.items():
            out = given.out / name.replace(" + ", "-").replace(" ", "-")
            model = argray.train("pairs", out=out, **shared, **ROWS[name])["model"]
            for test in tests:
                digest = digest_value([row.model_dump() for row in test.rows])
                if not (said := locate(out / f"test-{digest}.json")).exists():
                    linker = PairModel.at(model).open(LinkSettings(threads=given.threads), caching=True)
                    embedder = embedder or linker.embedder  # it remembers the blocks, which all rows share
                    write_json(said, test.predict(replace(linker, embedder=embedder)))
                found.append(test.marks(read_json(said)))
    _print_table(tests, marks)


if __name__ == "__main__":
    main()

"""Train a ValNov preset with several seeds, and score each model on the test sets of tasks A and B.

python benchmarks/valnov.py VALNOV_FOLDER --out FOLDER [--preset small] [--seeds 3] [--workers N]
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import argray
from argray.runtime.cluster import cluster

METRICS = {"A": ("valnov_f1", "validity_f1", "novelty_f1"), "B": ("task_b_f1",)}


def parser_with(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the shared task's folder")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--threads", type=int)
    return parser


def train_and_test(given: argparse.Namespace, name: str, tasks: str, **settings: Any) -> dict[str, Any]:
    """The test figures of one model. A rerun goes on where it stopped."""
    out, workers = given.out / name, {"workers": given.workers, "threads": given.threads}
    files = {part: [given.data / f"Task{task}_{part}.csv" for task in tasks] for part in ("train", "dev")}
    argray.train("valnov", out=out / "train", **files, **workers, **settings)
    figures: dict[str, Any] = {}
    for task in tasks:
        test = given.data / f"Task{task}_test.csv"
        found = argray.evaluate(out / "train" / "model", test, out=out / task, **workers)["metrics"]
        figures |= {metric: found[metric] for metric in METRICS[task]}
    return figures


def print_table(rows: dict[str, dict[str, Any]]) -> None:
    metrics = list(next(iter(rows.values())))
    print(f"| | {' | '.join(metrics)} |\n|{'---|' * (len(metrics) + 1)}")
    for name, figures in rows.items():
        cells = (
            f"{100 * each['value']:.1f} ({100 * each['low']:.1f} to {100 * each['high']:.1f})"
            for each in figures.values()
        )
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = parser_with(__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    tasks = "A" if given.preset.startswith("paper") else "AB"
    with cluster():
        rows = {
            f"seed {seed}": train_and_test(given, f"seed-{seed}", tasks, preset=given.preset, seed=seed)
            for seed in range(given.seeds)
        }
    print_table(rows)
    for metric in rows["seed 0"]:
        values = 100 * np.array([figures[metric]["value"] for figures in rows.values()])
        print(f"{metric}: mean {values.mean():.1f}, from {values.min():.1f} to {values.max():.1f}")


if __name__ == "__main__":
    main()

"""A sweep of the pair model, and then each of its trials alone: prepared afresh and trained in full.

python -m benchmarks.sweep --train FILE --dev FILE --out NEW_FOLDER [--rows 200] [--trials 6]
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

import argray
from argray.files import cache_folder, locate
from argray.runtime.cluster import cluster
from argray.runtime.distributed.supervisor import fit
from argray.runtime.distributed.worker_loop import Run
from argray.runtime.runner import mapper_on
from argray.runtime.workers import live_nodes, plan_workers
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.cache import prepare_once
from argray.training.task import task_for
from benchmarks.papers import some_rows

VARIED = ["blocks", "block_tokens", "learning_rate"]


def _start_cold(cache: Path) -> None:
    """With no prepared data, but with the models downloaded and converted."""
    models = cache_folder() / "models"
    os.environ.setdefault("HF_HOME", str(cache_folder().parent / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(cache)
    cache_folder().mkdir(parents=True)
    (cache_folder() / "models").symlink_to(models)


def _alone(config: TrainPairsConfig, out: Path) -> dict[str, float]:
    task, workers, start = task_for(config), plan_workers(1, 1, config.use_gpu), time.monotonic()
    prepared = prepare_once(task, task.inventory(), mapper_on(workers), out / "cache")
    ready = time.monotonic()
    history = fit(Run(locate(out), config, task.inventory(), workers), prepared)["history"]
    best = max(epoch[task.metric] for epoch in history)
    return {"in_full": best, "preparing": ready - start, "training": time.monotonic() - ready}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--train", "--dev"):
        parser.add_argument(name, required=True, help="five-way data")
    parser.add_argument("--out", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--rows", type=int, default=200, help="training rows to use; 0 is all")
    parser.add_argument("--trials", type=int, default=6)
    given = parser.parse_args()
    out = given.out
    _start_cold(out / "cache")
    train = some_rows(given.train, given.rows, out / "train.jsonl")
    base = {
        "train": train,
        "dev": some_rows(given.dev, given.rows // 2, out / "dev.jsonl"),
        "epochs": 3,
        "reads": "pairs",
    }

    with cluster():
        start = time.monotonic()
        argray.tune("pairs", out=out / "tune", trials=given.trials, **base)
        swept = time.monotonic() - start
        trials = pd.read_csv(out / "tune" / "trials.csv")
        configs = [TrainPairsConfig.parse(base | point) for point in trials[VARIED].to_dict("records")]
        start = time.monotonic()
        with ThreadPoolExecutor(
            plan_workers(1, 1, None).room(live_nodes())
        ) as pool:  # as many at once as the sweep ran
            alone = pd.DataFrame(pool.map(_alone, configs, [out / str(number) for number in trials.trial]))
        in_full = time.monotonic() - start
    print(trials.drop(columns=["folder", "error"]).join(alone).to_string(index=False))
    print(f"The sweep {swept:.0f} s, its trials in full {in_full:.0f} s: {in_full / swept:.2f}×")


if __name__ == "__main__":
    main()

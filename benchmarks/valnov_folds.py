"""What each part of the default ValNov model buys: on dev, and by cross-validation over training topics.

python benchmarks/valnov_folds.py VALNOV_FOLDER [--preset small]

The test sets are never read. Thresholds are fitted on the rows that they are judged on, so every
figure is optimistic, and only the differences between rows mean much.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.model_selection import GroupKFold

from argray.files import cache_folder
from argray.tasks.valnov.data.train_and_dev import Splits
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.tasks.valnov.task import ValnovTask
from argray.training.loop import Trainer
from argray.training.mapper import map_here

FOLDS = 5
VARIANTS: dict[str, dict[str, Any]] = {
    "all": {},
    "no made rows": {"made_weight": 0},
    "no class balance": {"balance": 0},
    "no comparisons": {"comparison_weight": 0},
}


def last_epoch(config: TrainValnovConfig, splits: Splits) -> list[float]:
    task = ValnovTask(config)
    task.splits = splits
    figures = Trainer(task, task.prepare(map_here, cache_folder() / task.config.task)).fit().history[-1]
    return [100 * figures["valnov_f1"], 100 * figures["task_b_f1"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the shared task's folder")
    parser.add_argument("--preset", default="default")
    given = parser.parse_args()
    torch.set_num_threads(1)
    files = {part: [given.data / f"Task{task}_{part}.csv" for task in "AB"] for part in ("train", "dev")}
    print("| | dev, joint | dev, task B | folds, joint | folds, task B |\n|---|---|---|---|---|")
    for name, settings in VARIANTS.items():
        config = TrainValnovConfig.parse({"preset": given.preset} | files | settings)
        whole = ValnovTask(config).splits
        rows = np.array(whole.train, dtype=object)
        folds = GroupKFold(FOLDS).split(rows, groups=[row.group for row in rows])
        crossed = [last_epoch(config, Splits(list(rows[kept]), list(rows[held]))) for kept, held in folds]
        figures = [*last_epoch(config, whole), *np.mean(crossed, axis=0)]
        print(f"| {name} | {' | '.join(f'{each:.1f}' for each in figures)} |", flush=True)


if __name__ == "__main__":
    main()

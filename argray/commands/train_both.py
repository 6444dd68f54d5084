"""`argray train` with no task named: the pair model and the ValNov model, on the bundled sample."""

from typing import Any

from argray.commands import train
from argray.config import COMMANDS, TrainBothConfig
from argray.runtime.cluster import cluster
from argray.runtime.out_folder import out_folder


def run(config: TrainBothConfig) -> dict[str, Any]:
    out = out_folder("train", config)
    configs: dict[str, Any] = {
        task: COMMANDS[f"train {task}"].parse(config.model_dump() | {"out": str(out / task)})
        for task in ("pairs", "valnov")
    }
    with cluster():
        return {task: train.run(settings) for task, settings in configs.items()}

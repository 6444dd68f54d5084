"""From a finished run to its model folder."""

import tempfile
from pathlib import Path
from typing import Any

from upath import UPath

from argray.files import locate
from argray.models.folder import copy_model, describe
from argray.training.loop import Trainer
from argray.training.task import Inventory


def export_model(trainer: Trainer, inventory: Inventory, target: UPath) -> dict[str, Any]:
    """Write the best epoch's model, and return what `summary.json` says of the run."""
    task, prepared, state = trainer.task, trainer.prepared, trainer.state
    counted = prepared if trainer.phase is task else trainer.task_data
    training = {
        "settings": task.config.affecting_results(),
        "files": {"train": _names(task.config.train), "dev": _names(task.config.dev)},
        "hashes": inventory.hashes,
        "examples": {"train": len(counted.train), "dev": len(counted.dev)},
        "best_epoch": state.best_epoch,
        "history": state.history,
    }
    with tempfile.TemporaryDirectory(prefix="argray-model-") as scratch:
        exported = task.export(trainer.model.cpu(), state.best_outputs, prepared, Path(scratch))
        manifest = exported.manifest | {
            "seen": inventory.seen.to_json(),
            "seen_before": inventory.seen_before,
        }
        describe(Path(scratch), task.config.task, manifest, exported.about, exported.scores, training)
        copy_model(locate(scratch), target)
    return {
        "task": task.config.task,
        "sample": not task.config.train,
        "model": str(target),
        "dev": dict(exported.scores),
        "dev_left_out": inventory.dev_left_out,
    } | {name: training[name] for name in ("examples", "best_epoch", "history")}


def _names(files: list[str]) -> list[str]:
    """Return the files' names without their folders, since a model is passed on to others."""
    return [locate(file).name for file in files]

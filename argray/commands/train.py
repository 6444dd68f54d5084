"""`argray train pairs`, `stance`, `codes` or `valnov`."""

from concurrent.futures import wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from argray.errors import UserError
from argray.files import cache_folder, read_json
from argray.models.folder import whole_manifest
from argray.runtime.distributed.supervisor import fit, in_background
from argray.runtime.distributed.worker_loop import Run
from argray.runtime.out_folder import Folder, open_folder
from argray.runtime.progress import progress, say
from argray.runtime.runner import mapper_on
from argray.runtime.workers import live_nodes
from argray.training.cache import prepare_once
from argray.training.run_files import RunFiles
from argray.training.settings import TrainSettings
from argray.training.task import Inventory, Prepared, Task, task_for


def checked_inventory(task: Task[Any, Any]) -> Inventory:
    """Read and check the task's data, print any notes on it, and return what is known of it."""
    inventory = task.inventory()
    if not task.config.train:
        say("No --train was given, so this trains on the bundled sample. Its figures are no benchmark.")
    for note in inventory.notes:
        say(note)
    return inventory


def _timings_if_finished(folder: Folder) -> dict[str, float] | None:
    """Return the timings of an earlier run that left nothing to train. They say what the model cost."""
    files = RunFiles(folder.path)
    with suppress(FileNotFoundError, KeyError, UserError):  # a lost or damaged summary is written anew
        if files.result.exists() and whole_manifest(files.model):
            return read_json(folder.path / "summary.json")["timings"]
    return None


def _fit_with_progress(training: Run, prepared: Prepared[Any], metric: str) -> dict[str, Any]:
    training.progress.unlink(missing_ok=True)
    future = in_background(lambda: fit(training, prepared))
    phase, epochs, ended = None, 0, False
    with ExitStack() as stack:
        while not ended:
            ended = bool(wait([future], timeout=0.5).done)
            if not training.progress.exists():
                continue
            now = read_json(training.progress)
            if now["phase"] != phase:
                stack.close()
                phase = now["phase"]
                bar = stack.enter_context(progress(phase, now["steps"], "steps", now["done"]))
            bar.update(now["done"] - bar.n)
            for epoch in now["history"][epochs:]:
                score = f", dev {metric} {epoch[metric]:.4f}" if metric in epoch else ""
                say(f"Epoch {epoch['epoch']}: loss {epoch['loss']:.4f}{score}")
            epochs = len(now["history"])
    return future.result()


def run(config: TrainSettings, kind: type[Task[Any, Any]] | None = None) -> dict[str, Any]:
    """Train a model and write its folder. `kind` replaces the task's class, and must be importable."""
    task = kind(config) if kind else task_for(config)
    inventory = checked_inventory(task)
    with (
        open_folder("train", config, inventory.hashes) as folder,
        folder.workers(config.workers, config.threads, config.use_gpu) as workers,
    ):
        if not config.workers:  # an autoscaler is asked for more than one only by --workers
            workers = replace(workers, count=max(1, min(workers.count, workers.room(live_nodes()))))
        with folder.timed("prepare"):
            prepared = prepare_once(task, inventory, mapper_on(workers), cache_folder())
        earlier_timings = _timings_if_finished(folder)
        say(f"Training on {len(prepared.train):,} examples with {workers.count} worker(s)")
        with folder.timed("train"):
            training = Run(folder.path, config, inventory, workers, kind)
            result = _fit_with_progress(training, prepared, task.metric)
        folder.timings = earlier_timings or folder.timings
        summary = folder.save("summary.json", result)
    kept = f"Kept epoch {result['best_epoch']}" if result["best_epoch"] else "Trained"
    say(f"{kept}: dev {task.metric} {result['dev'][task.metric]:.4f}")
    folder.announce("model/", "tensorboard/", "summary.json")
    return summary

"""The training loop on Ray Train: its workers, checkpoints and logs."""

import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
import ray.train.torch
import torch
from pyarrow.fs import FSSpecHandler, PyFileSystem
from tensorboard.summary import Writer
from upath import UPath

from argray.errors import UserError
from argray.pipelines.cluster import Crew
from argray.storage import read_json, remove, write_bytes, write_json
from argray.training.export import export_model
from argray.training.loop import Observer, Trainer
from argray.training.parallel import from_all, place
from argray.training.run_files import RunFiles
from argray.training.settings import TrainSettings
from argray.training.task import Prepared, Survey, task_for

_CHECKPOINT = "state.pt"


@dataclass(frozen=True)
class Run(RunFiles):
    config: TrainSettings
    survey: Survey
    crew: Crew


class _Reporter(Observer):
    """Only the first worker writes, but every worker reports, since a report is a barrier."""

    def __init__(self, run: Run, scratch: Path) -> None:
        self.run, self.scratch, self.first = run, scratch, place()[0] == 0
        self.board = Writer(str(scratch / "tensorboard")) if self.first else None
        self.shown = 0.0

    def show(self, trainer: Trainer) -> None:
        self.shown = time.monotonic()
        if self.first:
            state = trainer.state
            write_json(
                self.run.progress, {"step": state.step, "steps": trainer.steps, "history": state.history}
            )

    def _log(self, part: str, values: dict[str, float], step: int) -> None:
        for name, value in values.items():
            if self.board and name not in ("epoch", "step"):
                self.board.add_scalar(f"{part}/{name}", value, step)

    def stepped(self, trainer: Trainer, logged: dict[str, float]) -> None:
        self._log("train", logged, trainer.state.step)
        if time.monotonic() - self.shown > 1:
            self.show(trainer)

    def checkpoint(self, trainer: Trainer, epoch_ended: bool) -> None:
        metrics = trainer.state.history[-1] if epoch_ended else {}
        self._log("epoch", metrics, trainer.state.step)
        if self.board:
            self.board.flush()
            for log in (self.scratch / "tensorboard").iterdir():
                write_bytes(self.run.folder / "tensorboard" / log.name, log.read_bytes())
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            if self.first:
                trainer.save(Path(folder, _CHECKPOINT))
            ray.train.report(metrics, ray.train.Checkpoint.from_directory(folder) if self.first else None)
        self.show(trainer)


def _work(given: dict[str, Any]) -> None:
    run: Run = given["run"]
    torch.set_num_threads(run.crew.cpus)
    device = ray.train.torch.get_device() if run.crew.gpus else torch.device("cpu")
    trainer = Trainer(task_for(run.config), ray.get(given["prepared"]), device)
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            trainer.restore(Path(folder, _CHECKPOINT))
    from_all(None)  # no worker may replace the checkpoint while another still reads it
    resumed_at = trainer.state.step
    with tempfile.TemporaryDirectory(prefix="argray-train-") as scratch:
        reporter = _Reporter(run, Path(scratch))
        reporter.show(trainer)
        trainer.fit(reporter)
        if reporter.board:
            reporter.board.close()
    if reporter.first:
        result = export_model(trainer, run.survey, run.model)
        write_json(run.result, result | {"workers": run.crew.workers, "resumed_at_step": resumed_at})


def _storage(folder: UPath) -> dict[str, Any]:
    if not folder.protocol:
        return {"storage_path": str(folder)}
    # The same client as for every other file, so that one endpoint and one set of keys serve both.
    return {"storage_path": folder.path, "storage_filesystem": PyFileSystem(FSSpecHandler(folder.fs))}


def fit(run: Run, prepared: Prepared[Any]) -> dict[str, Any]:
    """Train, or go on from the folder's last checkpoint, and write `model/`."""
    if run.result.exists() and run.model.exists():
        return read_json(run.result)
    # A report waits for the controller's next poll, and Ray's two seconds outlast a small model's epoch.
    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.25")
    # On a busy machine, workers need more than Ray's one minute to start, and would be restarted for ever.
    os.environ.setdefault("RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S", "600")
    crew = run.crew
    resources = {"CPU": crew.cpus} | ({"GPU": crew.gpus} if crew.gpus else {})
    trainer = ray.train.torch.TorchTrainer(
        _work,
        train_loop_config={"run": run, "prepared": ray.put(prepared)},
        scaling_config=ray.train.ScalingConfig(
            num_workers=crew.workers, use_gpu=bool(crew.gpus), resources_per_worker=resources
        ),
        run_config=ray.train.RunConfig(
            name=run.checkpoints.name,
            **_storage(run.checkpoints.parent),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            failure_config=ray.train.FailureConfig(max_failures=0),
        ),
    )
    try:
        trainer.fit()
    except ray.train.WorkerGroupError as error:
        for fault in error.worker_failures.values():
            if isinstance(fault, UserError | OSError):
                raise fault from None
        raise
    remove(run.checkpoints)  # several times the model's size
    return read_json(run.result)

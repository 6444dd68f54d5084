"""What a worker of Ray Train does: the training loop, with its checkpoints and logs."""

import tempfile
import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
import ray.train.torch
import torch
from tensorboard.summary import Writer

from argray.files import write_bytes, write_json
from argray.runtime.workers import Workers
from argray.training.export import export_model
from argray.training.loop import Observer, Trainer
from argray.training.parallel import from_all, place
from argray.training.run_files import RunFiles
from argray.training.settings import TrainSettings
from argray.training.task import Inventory, Task, task_for

CHECKPOINT = "state.pt"


@dataclass(frozen=True)
class Run(RunFiles):
    config: TrainSettings
    inventory: Inventory
    workers: Workers
    kind: type[Task[Any, Any]] | None = None
    """The class of the task, where it is not the one that the config names."""
    pieces: int = 1
    """How many pieces a worker cuts its share of a batch into, to save memory."""
    preview: float = 0.0
    """The share of the first epoch after which a sweep wants a dev score, if any."""
    tag: int = 0
    """The number by which a sweep's `Reaper` finds this run's placement group.

    Each worker reserves that many bytes of memory, since a group can be marked in no other way.
    """


class _Reporter(Observer):
    """Only the first worker writes, but every worker reports, since a report is a barrier."""

    def __init__(self, run: Run, scratch: Path) -> None:
        self.run, self.scratch, self.first = run, scratch, place()[0] == 0
        self.board = Writer(str(scratch / "tensorboard")) if self.first else None
        self.shown = 0.0

    def show(self, trainer: Trainer) -> None:
        """Write the run's progress to the file that the driver displays."""
        self.shown = time.monotonic()
        if self.first:
            state = trainer.state
            done = {
                "phase": trainer.phase.name,
                "done": state.step - state.first_step,
                "steps": trainer.steps,
            }
            scores = {"history": state.history, "preview": state.preview}
            shown = scores if trainer.in_last_phase else {"history": []}  # a sweep compares these scores
            write_json(self.run.progress, {"step": state.step} | done | shown)

    def _log(self, part: str, values: dict[str, float], step: int) -> None:
        for name, value in values.items():
            if self.board and name not in ("epoch", "step"):
                self.board.add_scalar(f"{part}/{name}", value, step)

    def stepped(self, trainer: Trainer, logged: dict[str, float]) -> None:
        """Log an optimiser step's losses, and update the progress about once a second."""
        self._log("train", logged, trainer.state.step)
        if time.monotonic() - self.shown > 1 or trainer.state.preview.get("step") == trainer.state.step:
            self.show(trainer)

    def checkpoint(self, trainer: Trainer, epoch_ended: bool) -> None:
        metrics = trainer.state.history[-1] if epoch_ended and trainer.in_last_phase else {}
        self._log("epoch", metrics, trainer.state.step)
        if self.board:
            self.board.flush()
            for log in (self.scratch / "tensorboard").iterdir():
                write_bytes(self.run.folder / "tensorboard" / log.name, log.read_bytes())
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            if self.first:
                trainer.save(Path(folder, CHECKPOINT))
            ray.train.report(metrics, ray.train.Checkpoint.from_directory(folder) if self.first else None)
        self.show(trainer)


def work(given: dict[str, Any]) -> None:
    """Train on one Ray Train worker, from the last checkpoint if there is one."""
    run: Run = given["run"]
    torch.set_num_threads(run.workers.cpus)
    device = ray.train.torch.get_device() if run.workers.gpus else torch.device("cpu")
    checkpoint = ray.train.get_checkpoint()
    with checkpoint.as_directory() if checkpoint else nullcontext() as folder:
        file = Path(folder, CHECKPOINT) if folder else None
        trainer = Trainer(
            (run.kind or task_for)(run.config), ray.get(given["prepared"]), device, run.pieces, file
        )
    from_all(None)  # no worker may replace the checkpoint while another still reads it
    resumed_at = trainer.state.step
    with tempfile.TemporaryDirectory(prefix="argray-train-") as scratch:
        reporter = _Reporter(run, Path(scratch))
        reporter.show(trainer)
        trainer.fit(reporter, run.preview)
        if reporter.board:
            reporter.board.close()
    if reporter.first:
        result = export_model(trainer, run.inventory, run.model)
        write_json(run.result, result | {"workers": run.workers.count, "resumed_at_step": resumed_at})

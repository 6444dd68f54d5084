"""One trial of a sweep: a driver that runs a trainer and tells Ray Tune of each epoch."""

import time
import traceback
import zlib
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray.tune
from filelock import FileLock
from ray.util.placement_group import PlacementGroup
from upath import UPath

from argray.pipelines.crew import Crew
from argray.pipelines.progress import say
from argray.storage import cache_folder, write_bytes
from argray.training.space import Point
from argray.training.trials import Ledger, Trial

GRID = "grid point"
_ERROR = "error.txt"


def point_of(parameters: dict[str, Any]) -> Point:
    return parameters.get(GRID, parameters)


def _tag(trial_id: str) -> int:
    return 1 + zlib.crc32(trial_id.encode()) % 10_000_000


@contextmanager
def _errors_noted(file: UPath) -> Iterator[None]:
    """The cause on one line, and then the traceback. Tune tells a callback only that a trial failed."""
    file.unlink(missing_ok=True)
    try:
        yield
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[-1]
        write_bytes(file, f"{cause}\n\n{traceback.format_exc()}".encode(errors="replace"))
        raise


def _train(ledger: Ledger, point: Point, crew: Crew, tag: int) -> Iterator[None]:
    """Yield now and then until the model is written."""
    # Imported here, so that replaying a trial does not wait for torch.
    from argray.pipelines.train import in_background, mapper_on
    from argray.pipelines.train_worker import Run
    from argray.pipelines.trainer import fit
    from argray.training.cache import prepare_once
    from argray.training.task import task_for

    task = task_for(ledger.space.config(point))
    survey = task.survey()
    prepared = prepare_once(task, survey, mapper_on(crew), cache_folder())
    run = Run(ledger.files(point).folder, task.config, survey, crew, tag=tag)
    future = in_background(lambda: fit(run, prepared))
    while not wait([future], timeout=0.25).done:
        yield
    future.result()


def run_trial(parameters: dict[str, Any], ledger: Ledger, crew: Crew, scratch: Path) -> None:
    """A trial that ended in an earlier run only replays its scores, which Optuna and ASHA learn from."""
    point = point_of(parameters)
    files, told = ledger.files(point), 0

    def tell(epochs: list[dict[str, float]]) -> None:
        nonlocal told
        for count in range(told + 1, len(epochs) + 1):
            ray.tune.report({"epoch": count, "score": max(each[ledger.metric] for each in epochs[:count])})
            told = count

    with FileLock(scratch / f"{files.folder.name}.lock"):  # Optuna may repeat a point
        earlier = ledger.find(point)
        if earlier and earlier.status == "stopped":
            tell(ledger.history(earlier))
            return
        if not files.result.exists():
            with _errors_noted(files.folder / _ERROR):
                for _ in _train(ledger, point, crew, _tag(ray.tune.get_context().get_trial_id())):
                    # The last epoch is held back, or ASHA might stop a trial that is writing its model.
                    tell(files.history()[: ledger.space.config(point).epochs - 1])
    tell(files.history())


class Reaper(ray.tune.Callback):
    """Frees the CPUs and GPUs of trials that were stopped or died.

    Ray keeps a trainer's placement group until the whole job ends, so the next trial would wait for ever.
    """

    def __init__(self) -> None:
        self.tags: set[int] = set()
        self.looked = 0.0

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self.tags.add(_tag(trial.trial_id))

    def on_step_end(self, iteration: int, trials: list[Any], **info: Any) -> None:
        if time.monotonic() - self.looked > 1:
            self.looked = time.monotonic()
            self._free(self.tags - {_tag(trial.trial_id) for trial in trials if not trial.is_finished()})

    def close(self) -> None:
        self._free(self.tags)

    def _free(self, tags: set[int]) -> None:
        job = ray.get_runtime_context().get_job_id()
        for name, group in ray.util.placement_group_table().items():
            ours = name.endswith(job) and any(
                each.get("memory") in tags for each in group["bundles"].values()
            )
            if ours and group["state"] != "REMOVED":
                ray.util.remove_placement_group(PlacementGroup(ray.PlacementGroupID.from_hex(name)))


class Bookkeeper(ray.tune.Callback):
    """The one writer of the ledger. It runs in the sweep's own process."""

    def __init__(self, ledger: Ledger, bar: Any) -> None:
        self.ledger, self.bar = ledger, bar
        self.started: dict[str, float] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Tune saves its callbacks, though nothing here loads them again. A progress bar cannot be saved."""
        return {name: value for name, value in vars(self).items() if name != "bar"}

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self.started[trial.trial_id] = time.monotonic()
        point = point_of(trial.config)
        if not self.ledger.find(point):
            self.ledger.write(Trial(len(self.ledger.trials()) + 1, point))

    def on_trial_complete(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self._settle(trial, "")

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        file = self.ledger.files(point_of(trial.config)).folder / _ERROR
        self._settle(
            trial, file.read_bytes().decode().splitlines()[0] if file.exists() else "its process died"
        )

    def _settle(self, trial: Any, error: str) -> None:
        self.bar.update()
        record = self.ledger.find(point_of(trial.config))
        if record is None or record.status in ("finished", "stopped"):
            return
        done = self.ledger.files(record.point).result.exists()
        record.status, record.error = "finished" if done else "failed" if error else "stopped", error
        if record.status == "stopped":
            record.stopped_after = trial.last_result.get("epoch", 0)
        record.seconds += time.monotonic() - self.started.get(trial.trial_id, time.monotonic())
        self.ledger.write(record)
        self.ledger.tidy()
        values = self.ledger.values(record).items()
        shown = ", ".join(
            f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}" for name, value in values
        )
        outcome = error or f"dev {self.ledger.metric} {self.ledger.score(record) or 0:.4f}"
        say(f"Trial {record.number} {record.status} ({shown}): {outcome}")

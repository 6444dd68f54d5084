"""One trial of a sweep: a driver that runs a trainer and tells Ray Tune of each epoch."""

import time
from collections.abc import Iterator
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import ray.tune
from filelock import FileLock

from argray.pipelines.cluster import Crew
from argray.pipelines.progress import say
from argray.storage import cache_folder
from argray.training.space import Point
from argray.training.trials import Ledger, Trial

GRID = "grid point"


def point_of(parameters: dict[str, Any]) -> Point:
    return parameters.get(GRID, parameters)


def _train(ledger: Ledger, point: Point, crew: Crew) -> Iterator[None]:
    """Yield now and then until the model is written."""
    # Imported here, so that replaying a trial does not wait for torch.
    from argray.pipelines.train import in_background, mapper_on
    from argray.pipelines.trainer import Run, fit
    from argray.training.cache import prepare_once
    from argray.training.task import task_for

    task = task_for(ledger.space.config(point))
    survey = task.survey()
    prepared = prepare_once(task, survey, mapper_on(crew), cache_folder())
    future = in_background(lambda: fit(Run(ledger.files(point).folder, task.config, survey, crew), prepared))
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
            for _ in _train(ledger, point, crew):
                # The last epoch is held back, or ASHA might stop a trial that is writing its model.
                tell(files.history()[: ledger.space.config(point).epochs - 1])
    tell(files.history())


class Bookkeeper(ray.tune.Callback):
    """The one writer of the ledger. It runs in the sweep's own process."""

    def __init__(self, ledger: Ledger, bar: Any) -> None:
        self.ledger, self.bar = ledger, bar
        self.started: dict[str, float] = {}

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self.started[trial.trial_id] = time.monotonic()
        point = point_of(trial.config)
        if not self.ledger.find(point):
            self.ledger.write(Trial(len(self.ledger.trials()) + 1, point))

    def on_trial_complete(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self._settle(trial, "")

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        error = trial.get_pickled_error()
        cause = getattr(error, "cause", error)
        lines = str(cause or "its process died").strip().splitlines()
        self._settle(trial, f"{type(cause).__name__}: {lines[-1] if lines else ''}")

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

"""One trial of a sweep: a driver that runs a trainer and tells Ray Tune of each dev score."""

import traceback
import zlib
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray.tune
from filelock import FileLock
from upath import UPath

from argray.files import cache_folder, write_bytes
from argray.runtime.workers import Workers
from argray.training.tuning.ledger import Ledger
from argray.training.tuning.space import Point

GRID = "grid point"
ERROR = "error.txt"


def point_of(parameters: dict[str, Any]) -> Point:
    """Return the point of the search space that Ray Tune's parameters for a trial hold."""
    return parameters.get(GRID, parameters)


def tag_of(trial_id: str) -> int:
    """Return the trial's `Run.tag`: never zero, and small enough to reserve as bytes of memory."""
    return 1 + zlib.crc32(trial_id.encode()) % 10_000_000


@contextmanager
def _errors_noted(file: UPath) -> Iterator[None]:
    """Write an error's cause and traceback to the file, since Tune tells a callback only of a failure."""
    file.unlink(missing_ok=True)
    try:
        yield
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[-1]
        write_bytes(file, f"{cause}\n\n{traceback.format_exc()}".encode(errors="replace"))
        raise


def _train(ledger: Ledger, point: Point, workers: Workers, preview: float) -> Iterator[None]:
    """Train one trial's model in the background, and yield now and then until it is written."""
    # Imported here, so that replaying a trial does not wait for torch.
    from argray.runtime.distributed.supervisor import fit, in_background
    from argray.runtime.distributed.worker_loop import Run
    from argray.runtime.runner import mapper_on
    from argray.training.cache import prepare_once
    from argray.training.task import task_for

    task = task_for(ledger.space.config(point))
    inventory = task.inventory()
    prepared = prepare_once(task, inventory, mapper_on(workers), cache_folder())
    tag = tag_of(ray.tune.get_context().get_trial_id())
    run = Run(ledger.files(point).folder, task.config, inventory, workers, preview=preview, tag=tag)
    future = in_background(lambda: fit(run, prepared))
    while not wait([future], timeout=0.25).done:
        yield
    future.result()


def run_trial(
    parameters: dict[str, Any], ledger: Ledger, workers: Workers, preview: float, scratch: Path
) -> None:
    """Train one trial and report its dev scores to Ray Tune. One that ended earlier replays them."""
    point = point_of(parameters)
    files, epochs, told = ledger.files(point), ledger.space.config(point).epochs, 0

    def tell(history: list[dict[str, float]]) -> None:
        nonlocal told
        for count in range(told + 1, len(history) + 1):
            ray.tune.report({"epoch": history[count - 1]["epoch"], "score": ledger.best_of(history[:count])})
            told = count

    with FileLock(scratch / f"{files.folder.name}.lock"):  # Optuna may repeat a point
        earlier = ledger.find(point)
        if earlier and earlier.status == "stopped":
            tell(ledger.history(earlier))
            return
        if not files.result.exists():
            with _errors_noted(files.folder / ERROR):
                for _ in _train(ledger, point, workers, preview):
                    # The last epoch is held back, or ASHA might stop a trial that is writing its model.
                    tell([scores for scores in files.dev_scores() if scores["epoch"] < epochs])
    tell(files.dev_scores())

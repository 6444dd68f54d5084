"""One training on Ray Train, which goes on from its last checkpoint when a worker fails."""

import os
import threading
import zipfile
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import ray
import ray.train
import ray.train.torch
import torch
from pyarrow.fs import FSSpecHandler, PyFileSystem
from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
from ray.train.v2._internal.constants import CHECKPOINT_MANAGER_SNAPSHOT_FILENAME
from ray.train.v2._internal.exceptions import RayTrainError, WorkerGroupStartupTimeoutError
from upath import UPath

from argray.errors import UserError, plain
from argray.files import read_json, remove
from argray.models.folder import whole_manifest
from argray.runtime.distributed.worker_loop import CHECKPOINT, Run, work
from argray.runtime.progress import say
from argray.runtime.workers import live_nodes, possible_nodes
from argray.training.task import Prepared

MOST_FAILURES = 3
"""Training gives up after this many failures in a row with no new step between them."""
MOST_WAITS = 10
"""How many times in a row, two minutes each, training waits for nodes that an autoscaler may launch."""
_SWITCHES = {
    # A report waits for the controller's next poll, and Ray's two seconds outlast a small model's epoch.
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.25",
    # How long a lost node has to come back.
    "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "120",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",  # a process whose warnings nothing here reads
}


class _Trainer(ray.train.torch.TorchTrainer):
    def _create_default_callbacks(self) -> list[Any]:
        """Leave out Ray's placement-group cleaner, which never ends without a dashboard. See `Reaper`."""
        return [
            callback
            for callback in super()._create_default_callbacks()
            if not isinstance(callback, PlacementGroupCleanerCallback)
        ]


class _ObjectStore(FSSpecHandler):
    def create_dir(self, path: str, recursive: bool) -> None:
        """Do nothing, since an object store has no folders and its client would create the bucket."""


def _storage(folder: UPath) -> dict[str, Any]:
    """Return Ray Train's storage options for a local or a remote folder."""
    if not folder.protocol:
        return {"storage_path": str(folder)}
    # The same client as for every other file, so that one endpoint and one set of keys serve both.
    return {"storage_path": folder.path, "storage_filesystem": PyFileSystem(_ObjectStore(folder.fs))}


def _drop_damaged_checkpoints(checkpoints: UPath) -> None:
    """Delete the checkpoints if any that Ray lists fails its CRC, so that training starts again."""
    file = checkpoints / CHECKPOINT_MANAGER_SNAPSHOT_FILENAME
    if not file.exists():
        return
    try:
        for listed in read_json(file)["checkpoint_results"]:
            file = checkpoints / listed["checkpoint_dir_name"] / CHECKPOINT
            with file.open("rb") as stream, zipfile.ZipFile(stream) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
    except (UserError, FileNotFoundError, zipfile.BadZipFile, EOFError, LookupError, ValueError):
        say(f"{file} is damaged or missing, so training starts from the beginning.")
        remove(checkpoints)


def _attempt(run: Run, prepared: ray.ObjectRef) -> None:
    """Run the training once on Ray Train's workers."""
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)
    resources = {"CPU": run.workers.cpus, "GPU": run.workers.gpus, "memory": run.tag}
    _Trainer(
        work,
        train_loop_config={"run": run, "prepared": prepared},
        scaling_config=ray.train.ScalingConfig(
            num_workers=run.workers.count,
            use_gpu=bool(run.workers.gpus),
            resources_per_worker={name: amount for name, amount in resources.items() if amount},
        ),
        run_config=ray.train.RunConfig(
            name=run.checkpoints.name,
            **_storage(run.checkpoints.parent),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            # Ray would retry a mistake in the settings as readily as a lost node, and wait for ever.
            failure_config=ray.train.FailureConfig(max_failures=0, controller_failure_limit=0),
        ),
    ).fit()


def _faults(error: ray.train.TrainingFailedError) -> list[BaseException]:
    """Return the underlying errors of a failed Ray Train run."""
    if isinstance(error, ray.train.WorkerGroupError):
        return list(error.worker_failures.values())
    return [getattr(error, "controller_failure", error)]


def _with_room(run: Run, waits: int) -> Run:
    """Return the run with as many workers as fit, after they could not be placed `waits` times in a row.

    Nodes that are only busy are waited for without limit, and those yet to be launched `MOST_WAITS` times.
    """
    room = min(run.workers.count, run.workers.room(possible_nodes() if waits < MOST_WAITS else live_nodes()))
    if not room:
        raise OSError("the cluster has no node that could train, and none has come. Run the command again.")
    say(f"{'Waiting for' if room == run.workers.count else 'Going on with'} {room} worker(s)")
    return replace(run, workers=replace(run.workers, count=room))


def _recovered(run: Run, faults: list[BaseException]) -> Run | None:
    """Return the run changed so that these faults do not come again, or None if it needs no change."""
    if (
        any(isinstance(fault, torch.OutOfMemoryError) for fault in faults)
        and run.pieces < run.config.batch_size
    ):
        say(f"Out of GPU memory. Going on with fault batch in {2 * run.pieces} pieces.")
        return replace(run, pieces=2 * run.pieces)
    for fault in faults:
        if explained := plain(fault):
            raise explained from None
    return None


def fit(run: Run, prepared: Prepared[Any]) -> dict[str, Any]:
    """Train, or go on from the folder's last checkpoint, and write `model/`."""
    stored = ray.put(prepared)  # on disk, if the object store is too small
    furthest = failures = waits = 0
    while not (run.result.exists() and whole_manifest(run.model)):
        _drop_damaged_checkpoints(run.checkpoints)
        try:
            _attempt(run, stored)
            break
        except ray.exceptions.RayActorError:
            raise OSError("Ray Train's controller has died. Run the command again.") from None
        except ray.train.TrainingFailedError as error:
            faults = _faults(error)
            waits = waits + 1 if isinstance(faults[0], WorkerGroupStartupTimeoutError) else 0
            if changed := _with_room(run, waits) if waits else _recovered(run, faults):
                run = changed
                continue
            step = read_json(run.progress)["step"] if run.progress.exists() else 0
            furthest, failures = max(furthest, step), 1 if step > furthest else failures + 1
            if failures == MOST_FAILURES:
                if any(isinstance(fault, RayTrainError) for fault in faults):  # and not the loop's own
                    raise OSError(
                        "workers keep dying, perhaps for lack of memory: lower --batch-size"
                    ) from None
                raise
            say("A worker failed. Going on from the last checkpoint.")
    remove(run.checkpoints)  # several times the model's size
    return read_json(run.result)


def in_background(work: Callable[[], Any]) -> Future[Any]:
    """Run `work` in a thread, where Ray sets no Ctrl-C handler that would end a run with status 0."""
    future: Future[Any] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future

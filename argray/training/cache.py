"""Preparing a task's data once for all the runs and trials that can share it."""

import pickle
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from argray.storage import FORMAT_VERSION, digest_value, locate, write_bytes
from argray.training.task import Mapper, Prepared, Survey, Task


def prepare_once(task: Task[Any, Any], survey: Survey, mapper: Mapper, cache: Path) -> Prepared[Any]:
    key = digest_value([FORMAT_VERSION, version("argray"), survey.hashes, task.prepared_from()])
    own = cache / task.config.task
    stored = own / "prepared" / f"{key}.pickle"
    stored.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(stored.with_suffix(".lock")):  # a second trial waits for the first one's result
        if stored.exists():
            return pickle.loads(stored.read_bytes())
        prepared = task.prepare(mapper, own)
        write_bytes(locate(stored), pickle.dumps(prepared))
        return prepared

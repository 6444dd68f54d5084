"""Preparing a task's data once for all the runs and trials that can share it."""

from pathlib import Path
from typing import Any

from argray.storage import cached
from argray.training.mapper import Mapper
from argray.training.task import Prepared, Survey, Task


def prepare_once(task: Task[Any, Any], survey: Survey, mapper: Mapper, cache: Path) -> Prepared[Any]:
    own = cache / task.config.task
    return cached(own / "prepared", [survey.hashes, task.prepared_from()], lambda: task.prepare(mapper, own))

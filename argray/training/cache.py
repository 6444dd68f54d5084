"""Preparing a task's data once for all the runs and trials that can share it."""

from pathlib import Path
from typing import Any

from argray.models.cache import cached
from argray.training.mapper import Mapper
from argray.training.task import Inventory, Prepared, Task


def prepare_once(task: Task[Any, Any], inventory: Inventory, mapper: Mapper, cache: Path) -> Prepared[Any]:
    own = cache / task.config.task
    return cached(
        own / "prepared", [inventory.hashes, task.prepared_from()], lambda: task.prepare(mapper, own)
    )

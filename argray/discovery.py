"""Finding the tasks. Each is a package under `argray.tasks`, and no other code lists them."""

import importlib
import pkgutil
from pathlib import Path
from types import ModuleType

TASKS = {
    found.name: f"argray.tasks.{found.name}"
    for found in pkgutil.iter_modules([str(Path(__file__).with_name("tasks"))])
}
"""The import path of each task, by its name."""


def task_module(task: str, name: str) -> ModuleType:
    """Import a task's `settings`, `task`, `model` or `evaluation`. A task of one file has them all in it."""
    package = importlib.import_module(TASKS[task])
    return importlib.import_module(f"{TASKS[task]}.{name}") if hasattr(package, "__path__") else package

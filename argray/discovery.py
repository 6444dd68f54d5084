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
    return _module_of(TASKS[task], name)


def sibling_module(settings_type: type, name: str) -> ModuleType:
    """Import a module of the task that these settings train, as `task_module` does."""
    declaring = next(base for base in settings_type.__mro__ if "task" in vars(base))
    return _module_of(declaring.__module__.removesuffix(".settings"), name)


def _module_of(path: str, name: str) -> ModuleType:
    package = importlib.import_module(path)
    return importlib.import_module(f"{path}.{name}") if hasattr(package, "__path__") else package

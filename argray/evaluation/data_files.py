"""Which task a data file belongs to."""

from typing import Any

from argray.discovery import TASKS, task_module
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.files import locate_input


def read_benchmark(address: str, encoding: str = "utf-8") -> Benchmark[Any]:
    """Offer the file to each task in turn. Those that declare an `ORDER` are asked last, in that order."""
    path = locate_input(address)
    if path.is_dir():
        raise UserError(f"{address} is a folder: name one file of five-way, links, stance or ValNov data")
    modules = [task_module(task, "evaluation") for task in TASKS]
    modules.sort(key=lambda module: getattr(module, "ORDER", 0))
    return next(filter(None, (module.read_benchmark(path, encoding) for module in modules)))

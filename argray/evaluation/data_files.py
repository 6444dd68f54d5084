"""Which task a data file belongs to."""

from typing import Any

from argray.discovery import TASKS, task_module
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.files import locate_input


def read_benchmark(address: str, encoding: str = "utf-8", tested: str | None = None) -> Benchmark[Any]:
    """Offer the file to each task in turn. Those that declare an `ORDER` are asked last, in that order.

    The `tested` model's task is asked before all if it has `read_shared`, for files that others read too.
    """
    path = locate_input(address)
    if path.is_dir():
        raise UserError(
            f"{address} is a folder: name one file of five-way, links, stance, codes or ValNov data"
        )
    shared = tested and getattr(task_module(tested, "evaluation"), "read_shared", None)
    if shared and (benchmark := shared(path, encoding)):
        return benchmark
    modules = [task_module(task, "evaluation") for task in TASKS]
    modules.sort(key=lambda module: getattr(module, "ORDER", 0))
    return next(filter(None, (module.read_benchmark(path, encoding) for module in modules)))

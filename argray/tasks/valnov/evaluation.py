"""Which files test a validity and novelty model, and how their rows take noise."""

from typing import Any

from upath import UPath

from argray.corpus.read.csv_files import MissingColumns
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.tasks.valnov import benchmark as benchmarks
from argray.tasks.valnov.data.noise import ValnovNoiser

ORDER = 3
"""This task is asked last, since it reads any file as CSV."""


def read_benchmark(path: UPath, encoding: str) -> Benchmark[Any]:
    try:
        return benchmarks.read_benchmark(path, encoding)
    except MissingColumns as error:
        if error.found:
            raise
        raise UserError(f"{error} Only ValNov data is CSV: the other kinds are JSON Lines.") from None


def noiser_for(benchmark: Benchmark[Any]) -> ValnovNoiser:
    return ValnovNoiser()

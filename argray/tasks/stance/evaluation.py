"""Which files test a stance model, and how their rows take noise."""

from typing import Any

from upath import UPath

from argray.evaluation.benchmark import Benchmark
from argray.evaluation.noise_sets import Noiser
from argray.tasks.pairs.data.noise import LinksNoiser
from argray.tasks.pairs.data.stances import kind_of_file
from argray.tasks.stance import benchmark as benchmarks
from argray.tasks.stance.data.noise import StanceNoiser

ORDER = 1
"""Unquoted links that have stances are pair data too, so this task is asked before that one."""


def read_benchmark(path: UPath, encoding: str) -> Benchmark[Any] | None:
    return benchmarks.read_benchmark(path, encoding) if kind_of_file(path, encoding) else None


def noiser_for(benchmark: Benchmark[Any]) -> Noiser[Any]:
    return StanceNoiser() if isinstance(benchmark, benchmarks.StanceBenchmark) else LinksNoiser()

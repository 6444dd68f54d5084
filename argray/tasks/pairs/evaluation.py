"""Which files test a pair model, and how their rows take noise."""

from typing import Any

from upath import UPath

from argray.evaluation.benchmark import Benchmark
from argray.evaluation.noise_sets import Noiser
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark
from argray.tasks.pairs.benchmarks.links import LinksBenchmark, UnquotedBenchmark
from argray.tasks.pairs.data.noise import FiveWayNoiser, LinksNoiser
from argray.tasks.pairs.data.reading import is_pair_data, read_rows
from argray.tasks.pairs.data.rows import FiveWay, Link, Unquoted

ORDER = 2
_BENCHMARKS: dict[type, Any] = {FiveWay: FiveWayBenchmark, Link: LinksBenchmark, Unquoted: UnquotedBenchmark}


def read_benchmark(path: UPath, encoding: str) -> Benchmark[Any] | None:
    if not is_pair_data(path, encoding):
        return None
    rows = read_rows(path, encoding)
    return _BENCHMARKS[type(rows[0])](rows)


def noiser_for(benchmark: Benchmark[Any]) -> Noiser[Any]:
    return FiveWayNoiser() if isinstance(benchmark, FiveWayBenchmark) else LinksNoiser()

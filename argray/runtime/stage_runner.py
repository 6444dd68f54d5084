"""Running a chain of stages over all shards, with Ray Data: each row once, whatever is killed."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from upath import UPath

from argray.files import existing, read_table, write_bytes
from argray.runtime.mapping import Flow, held, holding
from argray.runtime.progress import progress
from argray.runtime.workers import Workers, spare_cpus
from argray.stages.base import Stage
from argray.stages.plan import Plan, Source, shard_file, stored_marks

_AT_ONCE = 16
"""Files asked for. An object store is slow to answer, and there may be thousands."""
_CPUS_A_READER = 4


@dataclass
class Outcome:
    computed: Counter[str] = field(default_factory=Counter)
    """For each stage, the size of the shards that this run put through it."""
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """In each stage, and in reading and writing, summed over the workers."""
    counts: dict[str, Any] = field(default_factory=dict)
    """The rows of each stored table, those of earlier runs included."""

    def add(self, other: "Outcome") -> None:
        """Take in the outcome of the same stages on other shards."""
        self.computed.update(other.computed)
        for step, seconds in other.seconds.items():
            self.seconds[step] = round(self.seconds[step] + seconds, 2)
        for name, count in other.counts.items():
            self.counts[name] = self.counts[name] + count if name in self.counts else count


@dataclass(frozen=True)
class _Leg:
    """Neighbouring stages that one worker runs. A block is one shard: its plan, and each table nested."""

    stages: Sequence[Stage]
    is_last: bool

    @property
    def name(self) -> str:
        return "_".join(stage.name for stage in self.stages)

    def __call__(self, block: pa.Table) -> pa.Table:
        plan: Plan = held("plan", block)
        nested = {name: block[name][0].values for name in block.column_names if name != "plan"}
        tables = {name: pa.Table.from_struct_array(rows) for name, rows in nested.items()} or plan.read()
        plan.run(self.stages, tables)
        block = holding("plan", plan)
        for name, table in () if self.is_last else tables.items():
            rows = table.to_struct_array().combine_chunks()
            block = block.append_column(name, pa.LargeListArray.from_arrays([0, len(rows)], rows))
        return block


def _in_ray(plans: Sequence[Plan], stages: Sequence[Stage], workers: Workers) -> Iterator[Plan]:
    """CPU workers run every stage. GPU workers leave to others those before and after the networks."""
    spare, first, end = spare_cpus(workers), 0, len(stages)
    if workers.gpus and (networks := [place for place, stage in enumerate(stages) if stage.accelerated]):
        first, end = networks[0], networks[-1] + 1 if spare else end
    reading, middle, rest = stages[:first], stages[first:end], stages[end:]
    flow = Flow([holding("plan", plan) for plan in plans])
    # Readers hold no CPU, or a pool that has them all would starve them. They are actors because Ray
    # ends such a task's process once it has idled for a second, and a new one takes seconds to start.
    if reading:
        readers = math.ceil((workers.count * workers.cpus + spare) / _CPUS_A_READER)
        flow.in_actors((leg := _Leg(reading, False)).name, leg, Workers(readers, 0, 0))
    flow.in_actors((leg := _Leg(middle, not rest)).name, leg, workers)
    if rest:
        flow.in_actors((leg := _Leg(rest, True)).name, leg, Workers(spare, 1, 0))
    yield from (held("plan", block) for block in flow)
    write_bytes(plans[0].out / "_work" / "ray-statistics.txt", flow.dataset.stats().encode())


def _here(plans: Sequence[Plan], stages: Sequence[Stage]) -> Iterator[Plan]:
    for plan in plans:
        plan.run(stages, plan.read())
        yield plan


def _plans(stages: Sequence[Stage], sources: Sequence[Source], out: UPath) -> list[Plan]:
    files = [
        {each.home: shard_file(out, each.home, source) for each in stages if each.stored}
        for source in sources
    ]
    there = existing(path for some in files for path in some.values())
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        marks = dict(zip(there, pool.map(stored_marks, there), strict=True))
    return [
        Plan.of(stages, source, out, {name: marks.get(path) for name, path in some.items()})
        for source, some in zip(sources, files, strict=True)
    ]


def count_rows(name: str, column: str | None, sources: Sequence[Source], out: UPath) -> Counter[str]:
    """A table's rows for each value of the column, or else under one key."""

    def count(source: Source) -> Counter[str]:
        table = read_table(shard_file(out, name, source), [column] if column else [])
        return Counter(table[0].to_pylist() if column else {"": len(table)})

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return sum(pool.map(count, sources), Counter[str]())


def run_stages(
    stages: Sequence[Stage],
    sources: Sequence[Source],
    out: UPath,
    workers: Workers | None,
    title: str,
    unit: str,
) -> Outcome:
    """Make what `out` lacks of the stages' tables. With no workers, this process does it."""
    waiting, outcome = [plan for plan in _plans(stages, sources, out) if not plan.is_done], Outcome()
    total, left = sum(each.size for each in sources), sum(plan.source.size for plan in waiting)
    finished = _in_ray(waiting, stages, workers) if workers and waiting else _here(waiting, stages)
    with progress(title, total, unit, total - left) as bar:
        for plan in finished:
            bar.update(plan.source.size)
            outcome.computed.update(dict.fromkeys(plan.compute, plan.source.size))
            for step, seconds in plan.seconds.items():
                outcome.seconds[step] += seconds
    outcome.seconds = {step: round(seconds, 2) for step, seconds in outcome.seconds.items()}
    for stage in (each for each in stages if each.stored):
        counts = count_rows(stage.home, stage.counted_by, sources, out)
        outcome.counts[stage.name] = counts if stage.counted_by else counts.total()
    return outcome

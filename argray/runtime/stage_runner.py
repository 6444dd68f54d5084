"""Running a chain of stages over all shards: which workers run which stages, and what was made."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from upath import UPath

from argray.concurrency import map_in_threads
from argray.files import existing, read_table
from argray.runtime.runner import Job, Pool, outcomes
from argray.runtime.workers import Workers, spare_cpus
from argray.stages.base import Stage
from argray.stages.plan import InputShard, Plan, shard_file, stored_marks

_CPUS_A_READER = 4


@dataclass
class Outcome:
    computed: Counter[str] = field(default_factory=Counter)
    """For each stage, the size of the shards that this run put through it."""
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The time spent in each stage, and in reading and writing, summed over the workers."""
    counts: dict[str, Any] = field(default_factory=dict)
    """The rows of each stored table, those of earlier runs included. See `Stage.counted_by`."""


def _pool(stages: Sequence[Stage], workers: Workers | None, is_last: bool) -> Pool:
    """Make a pool that runs these stages in one worker, and hands their tables on unless it is last."""

    def run(plan: Plan) -> Plan:
        plan.run(stages)
        return replace(plan, tables={}) if is_last else plan

    return Pool(lambda: run, workers, "_".join(stage.name for stage in stages))


def _pools(stages: Sequence[Stage], workers: Workers | None) -> list[Pool]:
    """Assign stages to pools. CPU workers run them all, and GPU workers only the networks' stretch."""
    networks = [place for place, stage in enumerate(stages) if stage.accelerated]
    if not (workers and workers.gpus and networks):
        return [_pool(stages, workers, True)]
    spare = spare_cpus(workers)
    first, end = networks[0], networks[-1] + 1 if spare else len(stages)
    # Readers hold no CPU, or a pool that has them all would starve them.
    readers = Workers(math.ceil((workers.count * workers.cpus + spare) / _CPUS_A_READER), 0, 0)
    parts = (stages[:first], readers), (stages[first:end], workers), (stages[end:], Workers(spare, 1, 0))
    return [_pool(some, placed, some[-1] is stages[-1]) for some, placed in parts if some]


def _plans(stages: Sequence[Stage], sources: Sequence[InputShard], out: UPath) -> list[Plan]:
    """Work out for each shard which tables are stored already, and which must be computed."""
    files = [
        {stage.home: shard_file(out, stage.home, source) for stage in stages if stage.stored}
        for source in sources
    ]
    there = existing(path for some in files for path in some.values())
    marks = dict(zip(there, map_in_threads(stored_marks, there), strict=True))
    return [
        Plan.of(stages, source, out, {name: marks.get(path) for name, path in some.items()})
        for source, some in zip(sources, files, strict=True)
    ]


def _count_rows(stage: Stage, sources: Sequence[InputShard], out: UPath) -> Any:
    total, by_column = 0, {column: Counter[str]() for column in stage.counted_by}
    files = (shard_file(out, stage.home, source) for source in sources)
    for table in map_in_threads(lambda file: read_table(file, list(by_column)), files):
        total += len(table)
        for column, counts in by_column.items():
            counts.update(table[column].to_pylist())
    return by_column or total


def run_stages(
    work: Sequence[tuple[Sequence[Stage], Sequence[InputShard]]],
    out: UPath,
    workers: Workers | None,
    title: str,
    unit: str,
) -> Outcome:
    """Make what `out` lacks of the stages' tables. With no workers, this process does it.

    `work` has each chain of stages with its shards. The chains make the same tables, with other models.
    """
    outcome, log = Outcome(), out / "_work" / "ray-statistics.txt"
    for stages, sources in work:
        jobs = [Job(plan, plan.source.size, plan.is_done) for plan in _plans(stages, sources, out)]
        for _, plan in outcomes(title, unit, jobs, *_pools(stages, workers), log=log):
            outcome.computed.update(dict.fromkeys(plan.compute, plan.source.size))
            for step, seconds in plan.seconds.items():
                outcome.seconds[step] += seconds
    outcome.seconds = {step: round(seconds, 2) for step, seconds in outcome.seconds.items()}
    everything = [source for _, sources in work for source in sources]
    outcome.counts = {stage.name: _count_rows(stage, everything, out) for stage in work[0][0] if stage.stored}
    return outcome

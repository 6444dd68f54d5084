"""The one runner: it does the jobs that no earlier run finished, with Ray Data, whatever is killed."""

import functools
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import pyarrow as pa
import ray
import ray.data
from tqdm import tqdm
from upath import UPath

from argray.concurrency import map_in_threads
from argray.errors import plain
from argray.files import write_bytes
from argray.runtime.progress import progress
from argray.runtime.workers import Workers, live_nodes
from argray.training.mapper import Mapper

_RESTARTS = 20
"""How often a dead worker is restarted. Ray's default has no limit, even for a shard that kills each one."""
_MANY_SHARDS = 8
"""With so many for each worker, its next one waits at its side. Ray takes a tenth of a second to send one,
but with fewer a worker could hold the last two while another is idle."""


class Job(NamedTuple):
    """A shard of work. It must store its result whole or not at all, so that it can be done again."""

    shard: Any
    size: int = 1
    """How far the job moves the progress bar."""
    is_done: Callable[[], bool] = bool
    """Whether an earlier run stored its result. By default none did."""


class Pool(NamedTuple):
    """Workers that each call `set_up` once, and then pass shards through the function that it returns."""

    set_up: Callable[[], Callable[[Any], Any]]
    workers: Workers | None = None
    """With None, this process does the work."""
    name: str = "work"


def _packed(value: Any) -> pa.Table:
    return pa.table({"value": pa.array([pickle.dumps(value)], pa.large_binary())})


def _unpacked(block: pa.Table) -> Any:
    return pickle.loads(block["value"][0].as_buffer())


class _Actor:
    """A Ray worker. It returns an expected fault as a value, so that the user sees no traceback."""

    def __init__(self, set_up: Callable[[], Callable[[Any], Any]]) -> None:
        self.work = functools.cache(set_up)

    def __call__(self, block: pa.Table) -> pa.Table:
        index, value = _unpacked(block)
        try:
            return block if isinstance(value, Exception) else _packed((index, self.work()(value)))
        except Exception as error:
            if not (fault := plain(error)):
                raise
            return _packed((index, fault))


def _on_ray(shards: Sequence[Any], pools: Sequence[Pool], log: UPath | None) -> Iterator[tuple[int, Any]]:
    """Pass the shards through the pools on Ray Data, which runs one again if its worker dies."""
    dataset = ray.data.from_blocks([_packed(numbered) for numbered in enumerate(shards)])
    for set_up, workers, name in pools:
        assert workers
        size = min(workers.count, len(shards))
        held = 2 if len(shards) >= _MANY_SHARDS * size else 1
        # Ray means to retire the options that limit retries, and has no others yet.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            dataset = dataset.map_batches(
                type(name, (_Actor,), {}),  # Ray's statistics show the class's name
                fn_constructor_args=(set_up,),
                batch_size=1,
                batch_format="pyarrow",
                compute=ray.data.ActorPoolStrategy(size=size, max_tasks_in_flight_per_actor=held),
                num_cpus=workers.cpus,
                num_gpus=workers.gpus,
                max_restarts=_RESTARTS,
            )
    lost = ray.exceptions
    try:
        blocks = dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        for index, outcome in map(_unpacked, blocks):
            if isinstance(outcome, Exception):
                raise outcome
            yield index, outcome
    except (lost.RayActorError, lost.WorkerCrashedError, lost.NodeDiedError, lost.OutOfMemoryError):
        raise OSError("workers keep dying, perhaps for lack of memory: try fewer --workers") from None
    if log:
        write_bytes(log, dataset.stats().encode())


def _here(shards: Sequence[Any], pools: Sequence[Pool]) -> Iterator[tuple[int, Any]]:
    steps = [pool.set_up() for pool in pools if shards]
    for index, shard in enumerate(shards):
        yield index, functools.reduce(lambda value, step: step(value), steps, shard)


def _needs_ray(shards: int, workers: Workers | None) -> bool:
    """Whether to start actors. One shard is worth it only for a GPU or another machine."""
    return bool(shards and workers and (shards > 1 or workers.gpus or len(live_nodes()) > 1))


def outcomes(
    title: str,
    unit: str,
    jobs: Sequence[Job],
    *pools: Pool,
    watch: Callable[[tqdm, Sequence[Job]], AbstractContextManager[Any]] = lambda *_: nullcontext(),
    log: UPath | None = None,
) -> Iterator[tuple[Any, Any]]:
    """Pass each unfinished job through the pools in turn, and yield its shard and outcome as it ends.

    `watch` may move the progress bar within long jobs. Ray's own statistics are written to `log`.
    """
    done = map_in_threads(lambda job: job.is_done(), jobs)
    waiting = [job for job, is_done in zip(jobs, done, strict=True) if not is_done]
    shards, total = [job.shard for job in waiting], sum(job.size for job in jobs)
    finished = total - sum(job.size for job in waiting)
    on_ray = any(_needs_ray(len(shards), pool.workers) for pool in pools)
    with progress(title, total, unit, finished) as bar, watch(bar, waiting):
        for index, outcome in _on_ray(shards, pools, log) if on_ray else _here(shards, pools):
            finished += waiting[index].size
            bar.update(max(0, finished - bar.n))
            yield shards[index], outcome


def run_jobs(title: str, unit: str, jobs: Sequence[Job], *pools: Pool, **options: Any) -> None:
    """Run every unfinished job to its end, and discard the outcomes."""
    deque(outcomes(title, unit, jobs, *pools, **options), maxlen=0)


def mapper_on(workers: Workers) -> Mapper:
    """Return a function with which training prepares its data on these workers."""
    return lambda set_up, shards: outcomes(
        "Preparing", "shards", list(map(Job, shards)), Pool(set_up, workers)
    )

"""Running one piece of work over many shards with Ray Data."""

import functools
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import ray
import ray.data
from upath import UPath

from argray.errors import plain
from argray.files import existing
from argray.runtime.progress import progress
from argray.runtime.workers import Workers, live_nodes
from argray.training.mapper import Mapper, map_here

Shard = TypeVar("Shard")
Outcome = TypeVar("Outcome")
Step = Callable[[pa.Table], pa.Table]

_LIVES = 20
"""Of a worker. Ray would start it again for ever, even under a shard that kills it each time."""


def holding(name: str, value: Any) -> pa.Table:
    return pa.table({name: pa.array([pickle.dumps(value)], pa.large_binary())})


def held(name: str, block: pa.Table) -> Any:
    return pickle.loads(block[name][0].as_py())


def _attempt(step: Step, block: pa.Table) -> pa.Table:
    """Hand expected faults on as values, so that the user sees a message and not Ray's traceback."""
    try:
        return block if "fault" in block.column_names else step(block)
    except Exception as error:
        if not (fault := plain(error)):
            raise
        return holding("fault", fault)


class _Actor:
    def __init__(self, step: Step) -> None:
        self.step = step

    def __call__(self, block: pa.Table) -> pa.Table:
        return _attempt(self.step, block)


class Flow:
    """Arrow blocks of one row each, and the steps that they pass. A block whose worker dies is run again."""

    def __init__(self, blocks: Sequence[pa.Table]) -> None:
        self.blocks, self.dataset = len(blocks), ray.data.from_blocks(list(blocks))

    def _add(self, work: Any, name: str, **placing: Any) -> None:
        work.__name__ = work.__qualname__ = name  # Ray's statistics show it
        # Ray means to retire the options that limit retries, and has no others yet.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.dataset = self.dataset.map_batches(work, batch_size=1, batch_format="pyarrow", **placing)

    def in_tasks(self, name: str, step: Step, count: int) -> None:
        pool = ray.data.TaskPoolStrategy(size=min(count, self.blocks))
        self._add(lambda block: _attempt(step, block), name, compute=pool, num_cpus=1, max_retries=_LIVES)

    def in_actors(self, name: str, step: Step, workers: Workers) -> None:
        """Each actor keeps its copy of `step`, with whatever that has opened."""
        size = min(workers.count, self.blocks)
        self._add(
            type(name, (_Actor,), {}),
            name,
            fn_constructor_args=(step,),
            compute=ray.data.ActorPoolStrategy(size=size, max_tasks_in_flight_per_actor=1),
            num_cpus=workers.cpus,
            num_gpus=workers.gpus,
            max_restarts=_LIVES,
        )

    def __iter__(self) -> Iterator[pa.Table]:
        lost = ray.exceptions
        try:
            for block in self.dataset.iter_batches(
                batch_size=None, batch_format="pyarrow", prefetch_batches=0
            ):
                if "fault" in block.column_names:
                    raise held("fault", block)
                yield block
        except (lost.RayActorError, lost.WorkerCrashedError, lost.NodeDiedError, lost.OutOfMemoryError):
            raise OSError("workers keep dying, perhaps for lack of memory: try fewer --workers") from None


class _OnShards:
    def __init__(self, set_up: Callable[[], Callable[[Any], Any]]) -> None:
        self.set_up = set_up

    @functools.cached_property
    def work(self) -> Callable[[Any], Any]:
        """Set up at the first shard, so that its faults are handed back too."""
        return self.set_up()

    def __call__(self, block: pa.Table) -> pa.Table:
        index, shard = held("shard", block)
        return holding("outcome", (index, self.work(shard)))


def _outcomes(shards: Sequence[Shard], add: Callable[[Flow], None]) -> Iterator[tuple[Shard, Any]]:
    if shards:
        add(flow := Flow([holding("shard", each) for each in enumerate(shards)]))
        for index, outcome in (held("outcome", block) for block in flow):
            yield shards[index], outcome


def map_tasks(
    work: Callable[[Shard], Outcome], shards: Sequence[Shard], workers: Workers
) -> Iterator[tuple[Shard, Outcome]]:
    """Yield each shard with its outcome, as it ends."""
    return _outcomes(shards, lambda flow: flow.in_tasks("work", _OnShards(lambda: work), workers.count))


def map_actors(
    set_up: Callable[[], Callable[[Shard], Outcome]], shards: Sequence[Shard], workers: Workers | None
) -> Iterator[tuple[Shard, Outcome]]:
    """As `map_tasks`, for work that is costly to set up. With no workers, this process is the one actor."""
    # One shard is not worth an actor's start, unless that would have a GPU or another machine.
    if workers is None or (len(shards) == 1 and not workers.gpus and len(live_nodes()) == 1):
        return map_here(set_up, shards)
    return _outcomes(shards, lambda flow: flow.in_actors("work", _OnShards(set_up), workers))


class Piece(NamedTuple):
    """Work that is done once."""

    shard: Any
    marker: UPath
    """The last file that the work writes."""
    size: int


def finish(
    title: str,
    unit: str,
    pieces: Sequence[Piece],
    set_up: Callable[[], Callable[[Piece], None]],
    workers: Workers | None,
) -> None:
    """Do the pieces that no earlier run finished."""
    done = existing(piece.marker for piece in pieces)
    waiting = [piece for piece in pieces if piece.marker not in done]
    total, left = (sum(piece.size for piece in some) for some in (pieces, waiting))
    with progress(title, total, unit, total - left) as bar:
        for piece, _ in map_actors(set_up, waiting, workers):
            bar.update(piece.size)


def mapper_on(workers: Workers) -> Mapper:
    def mapper(
        set_up: Callable[[], Callable[[Any], Any]], shards: Sequence[Any]
    ) -> Iterator[tuple[Any, Any]]:
        with progress("Preparing", len(shards), "shards") as bar:
            for done in map_actors(set_up, shards, workers):
                bar.update()
                yield done

    return mapper

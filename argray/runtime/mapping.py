"""Running one piece of work over many shards with Ray Data."""

import functools
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import ray
import ray.data
from upath import UPath

from argray.errors import UserError, plain
from argray.files import existing
from argray.runtime.progress import progress
from argray.runtime.workers import Workers
from argray.training.mapper import Mapper, map_here

Shard = TypeVar("Shard")
Outcome = TypeVar("Outcome")
Row = dict[str, Any]

_LIVES = 20
"""Of a worker. Ray would start it again for ever, even under a shard that kills it each time."""


def _attempt(work: Callable[[Any], Any], row: Row) -> Row:
    """Hand expected faults back as values, so that the user sees a message and not Ray's traceback."""
    try:
        outcome = work(pickle.loads(row["shard"]))
    except Exception as error:
        if not (outcome := plain(error)):
            raise
    return {"index": row["index"], "outcome": pickle.dumps(outcome)}


class _Actor:
    def __init__(self, set_up: Callable[[], Callable[[Any], Any]]) -> None:
        self.set_up = functools.cache(set_up)  # at the first shard, so that its faults are handed back too

    def __call__(self, row: Row) -> Row:
        return _attempt(lambda shard: self.set_up()(shard), row)


def _outcomes(
    shards: Sequence[Shard], stage: Callable[[ray.data.Dataset], ray.data.Dataset]
) -> Iterator[tuple[Shard, Any]]:
    if not shards:
        return
    rows = [{"index": index, "shard": pickle.dumps(shard)} for index, shard in enumerate(shards)]
    # Ray means to retire the options that limit retries, and has no others yet.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        results = stage(ray.data.from_items(rows, override_num_blocks=len(rows)))
    lost = ray.exceptions
    try:
        for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            for row in batch.to_pylist():
                outcome = pickle.loads(row["outcome"])
                if isinstance(outcome, UserError | OSError):
                    raise outcome
                yield shards[row["index"]], outcome
    except (lost.RayActorError, lost.WorkerCrashedError, lost.NodeDiedError, lost.OutOfMemoryError):
        raise OSError("workers keep dying, perhaps for lack of memory: try fewer --workers") from None


def map_tasks(
    work: Callable[[Shard], Outcome], shards: Sequence[Shard], workers: Workers
) -> Iterator[tuple[Shard, Outcome]]:
    """Yield each shard with its outcome, as it ends. A shard whose worker dies is run again."""

    def stage(rows: ray.data.Dataset) -> ray.data.Dataset:
        pool = ray.data.TaskPoolStrategy(size=min(workers.count, len(shards)))
        return rows.map(lambda row: _attempt(work, row), compute=pool, num_cpus=1, max_retries=_LIVES)

    return _outcomes(shards, stage)


def map_actors(
    set_up: Callable[[], Callable[[Shard], Outcome]], shards: Sequence[Shard], workers: Workers | None
) -> Iterator[tuple[Shard, Outcome]]:
    """As `map_tasks`, for work that is costly to set up. With no workers, this process is the one actor."""
    if workers is None:
        return map_here(set_up, shards)

    def stage(rows: ray.data.Dataset) -> ray.data.Dataset:
        size = min(workers.count, len(shards))
        return rows.map(
            _Actor,
            fn_constructor_args=(set_up,),
            compute=ray.data.ActorPoolStrategy(size=size, max_tasks_in_flight_per_actor=1),
            num_cpus=workers.cpus,
            num_gpus=workers.gpus,
            max_restarts=_LIVES,
        )

    return _outcomes(shards, stage)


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
) -> int:
    """Do the pieces that no earlier run finished, and return their total size."""
    done = existing(piece.marker for piece in pieces)
    waiting = [piece for piece in pieces if piece.marker not in done]
    total, left = (sum(piece.size for piece in some) for some in (pieces, waiting))
    with progress(title, total, unit, total - left) as bar:
        for piece, _ in map_actors(set_up, waiting, workers):
            bar.update(piece.size)
    return left


def mapper_on(workers: Workers) -> Mapper:
    def mapper(
        set_up: Callable[[], Callable[[Any], Any]], shards: Sequence[Any]
    ) -> Iterator[tuple[Any, Any]]:
        with progress("Preparing", len(shards), "shards") as bar:
            for done in map_actors(set_up, shards, workers):
                bar.update()
                yield done

    return mapper

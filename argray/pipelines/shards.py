"""Running one piece of work over many shards with Ray Data."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import ray
import ray.data

from argray.errors import UserError
from argray.pipelines.cluster import Crew

Shard = TypeVar("Shard")
Outcome = TypeVar("Outcome")
Row = dict[str, Any]


def _attempt(work: Callable[[Any], Any], row: Row) -> Row:
    """Hand expected faults back as values, so that the user sees a message and not Ray's traceback."""
    try:
        outcome = work(pickle.loads(row["shard"]))
    except (UserError, OSError) as error:
        outcome = error
    return {"index": row["index"], "outcome": pickle.dumps(outcome)}


class _Actor:
    def __init__(self, set_up: Callable[[], Callable[[Any], Any]]) -> None:
        self.set_up = set_up
        self.work: Callable[[Any], Any] | None = None

    def __call__(self, row: Row) -> Row:
        return _attempt(self._work, row)

    def _work(self, shard: Any) -> Any:
        self.work = self.work or self.set_up()  # here, so that a fault in loading is handed back too
        return self.work(shard)


def _outcomes(
    shards: Sequence[Shard], stage: Callable[[ray.data.Dataset], ray.data.Dataset]
) -> Iterator[tuple[Shard, Any]]:
    if not shards:
        return
    rows = [{"index": index, "shard": pickle.dumps(shard)} for index, shard in enumerate(shards)]
    results = stage(ray.data.from_items(rows, override_num_blocks=len(rows)))
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for row in batch.to_pylist():
            outcome = pickle.loads(row["outcome"])
            if isinstance(outcome, UserError | OSError):
                raise outcome
            yield shards[row["index"]], outcome


def map_tasks(
    work: Callable[[Shard], Outcome], shards: Sequence[Shard], crew: Crew
) -> Iterator[tuple[Shard, Outcome]]:
    """Yield each shard with its outcome, as it ends. A shard whose worker dies is run again."""
    pool = ray.data.TaskPoolStrategy(size=max(1, min(crew.workers, len(shards))))
    return _outcomes(shards, lambda rows: rows.map(lambda row: _attempt(work, row), compute=pool, num_cpus=1))


def map_actors(
    set_up: Callable[[], Callable[[Shard], Outcome]], shards: Sequence[Shard], crew: Crew
) -> Iterator[tuple[Shard, Outcome]]:
    """As `map_tasks`, for work that is costly to set up: each actor calls `set_up` once."""

    def stage(rows: ray.data.Dataset) -> ray.data.Dataset:
        size = min(crew.workers, len(shards))
        pool = ray.data.ActorPoolStrategy(size=size, max_tasks_in_flight_per_actor=1)
        return rows.map(
            _Actor, fn_constructor_args=(set_up,), compute=pool, num_cpus=crew.cpus, num_gpus=crew.gpus
        )

    return _outcomes(shards, stage)

"""How a task has its shards worked on, without knowing whether Ray does it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

Shard = TypeVar("Shard")
Outcome = TypeVar("Outcome")


class Mapper(Protocol):
    def __call__(
        self, set_up: Callable[[], Callable[[Shard], Outcome]], shards: Sequence[Shard]
    ) -> Iterator[tuple[Shard, Outcome]]:
        """Yield each shard with its outcome, in any order. Each worker calls `set_up` once."""


def map_here(
    set_up: Callable[[], Callable[[Shard], Outcome]], shards: Sequence[Shard]
) -> Iterator[tuple[Shard, Outcome]]:
    """Work on the shards in this process, with no Ray."""
    if shards:
        work = set_up()
        yield from ((shard, work(shard)) for shard in shards)

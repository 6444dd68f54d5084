"""A stored corpus in pieces of work, each of which a worker reads for itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.messages import Message, from_table
from argray.corpus.privacy import Privacy
from argray.corpus.store.regroup import read_between
from argray.corpus.store.threads import Thread, threads_of
from argray.corpus.tally import Tally


class Slice(NamedTuple):
    """Units in a row, of the threads from `first` to `last`."""

    first: str
    last: str
    skip: int
    """Units of the first thread that an earlier slice has."""
    units: int
    comments: int
    messages: int


def slices(threads: Iterable[Thread], size: int) -> list[Slice]:
    found: list[Slice] = []
    previous, skip = None, 0
    for unit in threads:
        skip = skip + 1 if unit.id == previous else 0
        previous = unit.id
        if not found or max(found[-1].messages, found[-1].comments) >= size:
            found.append(Slice(unit.id, unit.id, skip, 0, 0, 0))
        first, _, skipped, units, comments, messages = found[-1]
        found[-1] = Slice(
            first, unit.id, skipped, units + 1, comments + len(unit.replies), messages + len(unit.new)
        )
    return found


def read_threads(files: Sequence[UPath], thread_ids: Iterable[str]) -> list[Message]:
    if not files or not (wanted := sorted(set(thread_ids))):
        return []
    tables = (read_between(path, "thread_id", wanted[0], wanted[-1]) for path in files)
    among = pa.array(wanted, pa.string())
    return [
        each for table in tables for each in from_table(table.filter(pc.is_in(table["thread_id"], among)))
    ]


@dataclass(frozen=True)
class Shard:
    name: str
    """Unique in its folder, and the same on every rerun."""
    file: UPath
    earlier: tuple[UPath, ...]
    """Files of earlier rounds that may hold more of the same threads."""
    slice: Slice

    @property
    def comments(self) -> int:
        """The number of pairs to link."""
        return self.slice.comments

    def threads(self) -> Iterator[Thread]:
        first, last, skip, units, *_ = self.slice
        new = from_table(read_between(self.file, "thread_id", first, last))
        earlier = read_threads(self.earlier, (message.thread_id for message in new))
        return islice(threads_of(new, earlier), skip, skip + units)


@dataclass(frozen=True)
class Corpus:
    tally: Tally
    inputs: list[dict[str, Any]]
    shards: list[Shard]
    privacy: Privacy

    def counts(self) -> dict[str, Any]:
        """For `summary.json`."""
        return self.tally.counts() | {"inputs": self.inputs, "privacy": self.privacy._asdict()}

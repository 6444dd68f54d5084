"""A stored corpus in pieces of work, each of which a worker reads for itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.messages import Message, from_table, to_table
from argray.corpus.privacy import Privacy
from argray.corpus.store.regroup import read_between
from argray.corpus.store.threads import Thread, threads_of
from argray.corpus.tally import Tally

_PLACE = pa.struct({"unit": pa.int32(), "title": pa.string(), "new": pa.bool_(), "reply": pa.bool_()})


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


def units_to_table(units: Iterable[Thread]) -> pa.Table:
    """The columns of `messages`, and each row's place in its unit."""
    messages, places = list[Message](), []
    for number, unit in enumerate(units):
        new, replies = {each.id for each in unit.new}, {comment.id for _, comment in unit.replies}
        messages += unit.messages.values()
        places += [(number, unit.title, name in new, name in replies) for name in unit.messages]
    return to_table(messages).append_column("place", pa.array(places, _PLACE))


def units_from_table(table: pa.Table) -> list[Thread]:
    units = []
    rows = zip(from_table(table), table["place"].to_pylist(), strict=True)
    for _, group in groupby(rows, lambda row: row[1]["unit"]):
        some = list(group)
        messages = {each.id: each for each, _ in some}
        replies = [(messages[str(each.parent_id)], each) for each, place in some if place["reply"]]
        replies.sort(key=lambda pair: pair[0].id)
        new = [each for each, place in some if place["new"]]
        units.append(Thread(some[0][0].thread_id, some[0][1]["title"], messages, replies, new))
    return units


@dataclass(frozen=True)
class Shard:
    name: str
    """Unique in its folder, and the same on every rerun."""
    file: UPath
    earlier: tuple[UPath, ...]
    """Files of earlier additions that may hold more of the same threads."""
    slice: Slice

    @property
    def comments(self) -> int:
        """The number of pairs to link."""
        return self.slice.comments

    size = comments
    """What the stage runner measures its progress in."""

    def _read(self) -> tuple[list[Message], list[Message]]:
        new = from_table(read_between(self.file, "thread_id", self.slice.first, self.slice.last))
        return new, read_threads(self.earlier, (message.thread_id for message in new))

    def messages(self) -> list[Message]:
        """Of its threads, whole."""
        return [message for some in self._read() for message in some]

    def threads(self) -> Iterator[Thread]:
        return islice(threads_of(*self._read()), self.slice.skip, self.slice.skip + self.slice.units)

    def tables(self) -> dict[str, pa.Table]:
        return {"messages": units_to_table(self.threads())}


@dataclass(frozen=True)
class Corpus:
    tally: Tally
    inputs: list[dict[str, Any]]
    shards: list[Shard]
    privacy: Privacy

    def counts(self) -> dict[str, Any]:
        """For `summary.json`."""
        return self.tally.counts() | {"inputs": self.inputs, "privacy": self.privacy._asdict()}

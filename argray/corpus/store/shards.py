"""A stored corpus in pieces of work, each of which a worker reads for itself."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, NamedTuple

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.language import is_english
from argray.corpus.messages import Message, from_table, to_table
from argray.corpus.privacy import Privacy
from argray.corpus.store.threads import Thread, threads_of
from argray.corpus.tally import Tally
from argray.files import read_table

_PLACE = pa.struct({"unit": pa.int32(), "title": pa.string(), "new": pa.bool_(), "reply": pa.bool_()})


SHARD_NAME = re.compile(r"r\d{3}-\d{5}-\d{3}|\d{5}-\d{3}-[0-9a-f]{16}")


class Slice(NamedTuple):
    """Units in a row, of the threads from `first` to `last` that are all English or all not."""

    first: str
    last: str
    skip: int
    """Units of the first thread that an earlier slice has."""
    units: int
    comments: int
    messages: int
    name: str = ""
    """It ends in a digest of what the stages read, so results stored under it cannot go stale."""
    english: bool = True


def slice_of(units: Sequence[Thread], skip: int, prefix: str) -> Slice:
    """Describe consecutive units as a slice, named after a digest of their content."""
    digest = hashlib.blake2b(digest_size=8)
    for unit in units:
        read = [(m.id, m.parent_id, m.kind, m.author, m.text, m.quotes) for m in unit.messages.values()]
        work = [message.id for message in unit.new], [comment.id for _, comment in unit.replies]
        digest.update(orjson.dumps([unit.id, unit.title, read, work], default=tuple))
    comments, messages = sum(len(unit.replies) for unit in units), sum(len(unit.new) for unit in units)
    name, english = f"{prefix}-{digest.hexdigest()}", _is_english(units[0])
    return Slice(units[0].id, units[-1].id, skip, len(units), comments, messages, name, english)


def _is_english(unit: Thread) -> bool:
    return all(is_english(message.thread_language) for message in islice(unit.messages.values(), 1))


def slices(threads: Iterable[Thread], size: int, index: int) -> list[Slice]:
    """Cut a file's units into slices of about `size` messages. One model reads all of a slice."""
    found: list[Slice] = []
    for _, alike in groupby(sorted(threads, key=_is_english, reverse=True), _is_english):
        units, start, comments, messages = list(alike), 0, 0, 0
        for end, unit in enumerate(units, 1):
            comments, messages = comments + len(unit.replies), messages + len(unit.new)
            if max(comments, messages) >= size or end == len(units):
                skip = sum(earlier.id == units[start].id for earlier in units[:start])
                found.append(slice_of(units[start:end], skip, f"{index:05}-{len(found):03}"))
                start, comments, messages = end, 0, 0
    return found


def _between(path: UPath, first: str, last: str) -> pa.Table:
    """Read the threads from `first` to `last`, and only the row groups that hold them."""
    return read_table(path, filters=[("thread_id", ">=", first), ("thread_id", "<=", last)])


def read_threads(files: Sequence[UPath], thread_ids: Iterable[str]) -> list[Message]:
    if not files or not (wanted := sorted(set(thread_ids))):
        return []
    tables = (_between(path, wanted[0], wanted[-1]) for path in files)
    among = pa.array(wanted, pa.string())
    return [
        message
        for table in tables
        for message in from_table(table.filter(pc.is_in(table["thread_id"], among)))
    ]


def units_to_table(units: Iterable[Thread]) -> pa.Table:
    """Return the units' messages as a table, with a column for each row's place in its unit."""
    messages, places = list[Message](), []
    for number, unit in enumerate(units):
        new, replies = {message.id for message in unit.new}, {comment.id for _, comment in unit.replies}
        messages += unit.messages.values()
        places += [(number, unit.title, name in new, name in replies) for name in unit.messages]
    return to_table(messages).append_column("place", pa.array(places, _PLACE))


def units_from_table(table: pa.Table) -> list[Thread]:
    units = []
    rows = zip(from_table(table), table["place"].to_pylist(), strict=True)
    for _, group in groupby(rows, lambda row: row[1]["unit"]):
        some = list(group)
        messages = {message.id: message for message, _ in some}
        replies = [(messages[str(message.parent_id)], message) for message, place in some if place["reply"]]
        replies.sort(key=lambda pair: pair[0].id)
        new = [message for message, place in some if place["new"]]
        units.append(Thread(some[0][0].thread_id, some[0][1]["title"], messages, replies, new))
    return units


@dataclass(frozen=True)
class Shard:
    file: UPath
    earlier: tuple[UPath, ...]
    """Files of earlier additions that may hold more of the same threads."""
    slice: Slice

    @property
    def name(self) -> str:
        return self.slice.name

    @property
    def comments(self) -> int:
        """Return the number of comments that have a parent to be linked to."""
        return self.slice.comments

    size = comments
    """What the stage runner measures its progress in."""

    def without(self, threads: Collection[str]) -> Slice | None:
        """Return the slice that is left once these threads have gone from the shard's files, if any."""
        units = list(self.threads())
        if len(left := [unit for unit in units if unit.id not in threads]) == len(units):
            return self.slice
        if not left:
            return None
        return slice_of(left, self.slice.skip * (left[0] is units[0]), "00000-000")

    def _read(self) -> tuple[list[Message], list[Message]]:
        """Read the shard's own messages, and those that earlier files hold of the same threads."""
        new = from_table(_between(self.file, self.slice.first, self.slice.last))
        new = [message for message in new if is_english(message.thread_language) == self.slice.english]
        return new, read_threads(self.earlier, (message.thread_id for message in new))

    def messages(self) -> list[Message]:
        """Read every message of the shard's threads, including those of earlier additions."""
        return [message for some in self._read() for message in some]

    def threads(self) -> Iterator[Thread]:
        return islice(threads_of(*self._read()), self.slice.skip, self.slice.skip + self.slice.units)

    def tables(self) -> dict[str, pa.Table]:
        """Return the shard's `messages` table, which is the stages' input."""
        return {"messages": units_to_table(self.threads())}


@dataclass(frozen=True)
class Corpus:
    tally: Tally
    inputs: list[dict[str, Any]]
    shards: list[Shard]
    privacy: Privacy

    def counts(self) -> dict[str, Any]:
        """Return what `summary.json` says of the corpus: its counts, inputs and privacy."""
        return self.tally.counts() | {"inputs": self.inputs, "privacy": self.privacy._asdict()}

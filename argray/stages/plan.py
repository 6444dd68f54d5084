"""What one shard still needs, and doing it. A table's file is written whole, so it is its own done-marker."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa
from upath import UPath

from argray.corpus.messages import Message
from argray.corpus.store.tables import stored_schema
from argray.files import read_table, write_table
from argray.garbage import seldom_collecting
from argray.stages.base import Batch, Stage

_VERSION = b"argray.stage_version"

Marks = dict[bytes, bytes]
"""A stored file's metadata, which says what made it."""


class InputShard(Protocol):
    """A shard of the input, which a worker reads for itself."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    def tables(self) -> dict[str, pa.Table]: ...

    def messages(self) -> Sequence[Message]:
        """Return every message of the shard's threads, those in other shards too."""


def shard_file(out: UPath, table: str, source: InputShard) -> UPath:
    return out / table / f"{source.name}.parquet"


def stored_marks(path: UPath) -> Marks | None:
    """Return a stored file's metadata, or None if the file is damaged."""
    try:
        return stored_schema(path).metadata or {}
    except pa.ArrowInvalid:
        return None


def _marks(stage: Stage) -> Marks:
    """Return the metadata that a stage writes in its table's file, such as its version."""
    if not stage.adds_to:
        return {_VERSION: b"%d" % stage.version}
    own = {f"argray.{stage.name}".encode(): f"{stage.version} {stage.stamp}".encode()}
    return {_VERSION: b"%d" % stage.adds_to.version} | own


def _is_stored(stage: Stage, found: Marks | None) -> bool:
    """Whether a file's metadata shows that it holds this stage's current output."""
    return found is not None and _marks(stage).items() <= ({_VERSION: b"1"} | found).items()


def as_stored(stage: Stage, tables: Mapping[str, pa.Table]) -> pa.Table:
    """Return a stage's table as it is written: joined to any that it extends, and with its version."""
    table = tables[stage.name]
    if home := stage.adds_to:
        columns = [*tables[home.name].select(home.schema.names).columns, *table.columns]
        table = pa.table(columns, pa.schema([*home.schema, *stage.schema]))
    return table.replace_schema_metadata(_marks(stage))


@seldom_collecting()
def run_chain(
    stages: Iterable[Stage], batch: Batch, store: Callable[[Stage], None] = lambda _: None
) -> dict[str, float]:
    """Add each stage's table to the batch, hand the stage to `store`, and return the time of each."""
    seconds = defaultdict[str, float](float)
    for stage in stages:
        start = time.monotonic()
        batch.tables[stage.name] = stage(batch).cast(stage.schema)
        seconds[stage.name] = (made := time.monotonic()) - start
        store(stage)
        seconds["write"] += time.monotonic() - made
    return seconds


@dataclass
class Plan:
    """The tables of one shard that are to be loaded and computed, by name."""

    source: InputShard
    out: UPath
    load: set[str] = field(default_factory=set)
    compute: set[str] = field(default_factory=set)
    homes: dict[str, str] = field(default_factory=dict)
    tables: dict[str, pa.Table] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, stages: Sequence[Stage], source: InputShard, out: UPath, marks: Mapping[str, Marks | None]
    ) -> "Plan":
        """Plan what a shard lacks, given the metadata of the files that it has."""
        plan, needed = cls(source, out, homes={stage.name: stage.home for stage in stages}), set[str]()
        for stage in reversed(stages):
            if _is_stored(stage, marks.get(stage.home)):
                plan.load |= needed & {stage.name}
            elif stage.stored or stage.name in needed:
                plan.compute.add(stage.name)
                needed.update(stage.needs)
        return plan

    def is_done(self) -> bool:
        return not self.compute

    def _store(self, stage: Stage) -> None:
        if stage.stored:
            write_table(shard_file(self.out, stage.home, self.source), as_stored(stage, self.tables))

    def run(self, stages: Sequence[Stage]) -> None:
        """Compute those of these stages that are planned, and store each table as soon as it is made."""
        if not self.tables:
            start = time.monotonic()
            files = {name: shard_file(self.out, self.homes[name], self.source) for name in self.load}
            self.tables = self.source.tables() | {name: read_table(file) for name, file in files.items()}
            self.seconds["read"] = time.monotonic() - start
        planned = (stage for stage in stages if stage.name in self.compute)
        for step, seconds in run_chain(
            planned, Batch(self.tables, self.source.messages), self._store
        ).items():
            self.seconds[step] = self.seconds.get(step, 0) + seconds

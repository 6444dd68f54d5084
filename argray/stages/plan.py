"""What one shard still needs, and doing it. A table's file is written whole, so it is its own done-marker."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from argray.corpus.messages import Message
from argray.files import read_table, write_table
from argray.garbage import seldom_collecting
from argray.stages.base import Batch, Stage

_VERSION = b"argray.stage_version"

Marks = dict[bytes, bytes]
"""A stored file's metadata, which says what made it."""


class Source(Protocol):
    """A shard of the input, which a worker reads for itself."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    def tables(self) -> dict[str, pa.Table]: ...

    def messages(self) -> Sequence[Message]:
        """Of its threads, whole."""


def shard_file(out: UPath, table: str, source: Source) -> UPath:
    return out / table / f"{source.name}.parquet"


def stored_marks(path: UPath) -> Marks | None:
    """None for a file that was damaged, as by a copy that broke off."""
    try:
        with path.open("rb") as file:
            return pq.read_schema(file).metadata or {}
    except pa.ArrowInvalid:
        return None


def _marks(stage: Stage) -> Marks:
    if not stage.adds_to:
        return {_VERSION: b"%d" % stage.version}
    own = {f"argray.{stage.name}".encode(): f"{stage.version} {stage.stamp}".encode()}
    return {_VERSION: b"%d" % stage.adds_to.version} | own


def _version(stage: Stage, found: Marks | None) -> int | None:
    """None where the stage's rows are missing. Added columns are never upgraded, but made again."""
    if found is None or (stage.adds_to and not _marks(stage).items() <= found.items()):
        return None
    return stage.version if stage.adds_to else int(found.get(_VERSION, 1))


def _as_stored(stage: Stage, tables: Mapping[str, pa.Table]) -> pa.Table:
    table = tables[stage.name]
    if home := stage.adds_to:
        columns = [*tables[home.name].select(home.schema.names).columns, *table.columns]
        table = pa.table(columns, pa.schema([*home.schema, *stage.schema]))
    return table.replace_schema_metadata(_marks(stage))


@dataclass
class Plan:
    """The sets hold names of tables."""

    source: Source
    out: UPath
    load: set[str] = field(default_factory=set)
    upgrade: set[str] = field(default_factory=set)
    compute: set[str] = field(default_factory=set)
    homes: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, stages: Sequence[Stage], source: Source, out: UPath, marks: Mapping[str, Marks | None]
    ) -> "Plan":
        """`marks` are those of the shard's files that are there."""
        plan, needed = cls(source, out, homes={each.name: each.home for each in stages}), set[str]()
        for stage in reversed(stages):
            version = _version(stage, marks.get(stage.home))
            if version is None:
                if stage.stored or stage.name in needed:
                    plan.compute.add(stage.name)
                    needed.update(stage.needs)
            elif version < stage.version:
                plan.load.add(stage.name)
                plan.upgrade.add(stage.name)
                needed.update(stage.upgrade_needs)
            elif stage.name in needed:
                plan.load.add(stage.name)
        return plan

    @property
    def is_done(self) -> bool:
        return not (self.compute or self.upgrade)

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.seconds[step] = self.seconds.get(step, 0) + time.monotonic() - start

    def read(self) -> dict[str, pa.Table]:
        with self._timed("read"):
            stored = {
                name: read_table(shard_file(self.out, self.homes[name], self.source)) for name in self.load
            }
            return self.source.tables() | stored

    @seldom_collecting()
    def run(self, stages: Sequence[Stage], tables: dict[str, pa.Table]) -> None:
        """Add these stages' tables, and store each as soon as it is made."""
        batch = Batch(tables, self.source.messages)
        for stage in (each for each in stages if each.name in self.compute | self.upgrade):
            with self._timed(stage.name):
                made = stage(batch) if stage.name in self.compute else stage.upgrade(batch[stage.name], batch)
                tables[stage.name] = made.cast(stage.schema)
            if stage.stored:
                with self._timed("write"):
                    write_table(shard_file(self.out, stage.home, self.source), _as_stored(stage, tables))

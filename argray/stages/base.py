"""What a stage is, and what it is given."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, TypeVar

import pyarrow as pa

from argray.corpus.messages import Message
from argray.corpus.store.shards import units_from_table
from argray.corpus.store.threads import Thread

Model = TypeVar("Model")


@dataclass
class Batch:
    """Some threads, and what earlier stages made of them."""

    tables: dict[str, pa.Table]
    read_whole: Callable[[], Iterable[Message]] = tuple

    def __getitem__(self, name: str) -> pa.Table:
        return self.tables[name]

    @cached_property
    def units(self) -> list[Thread]:
        """The threads to work on. A very large thread, or one that grew, is in several batches."""
        return units_from_table(self["messages"])

    @cached_property
    def threads(self) -> Mapping[str, Mapping[str, Message]]:
        """All that the corpus had of each thread when this batch was ingested, by thread and message id."""
        found: dict[str, dict[str, Message]] = defaultdict(dict)
        for message in self.read_whole():
            found[message.thread_id][message.id] = message
        return dict(found)


class Stage(ABC):
    """A step that makes one table from earlier ones. It is sent to workers, and opens its models there."""

    name: str
    """The name of the table that it makes."""
    schema: pa.Schema
    needs: Sequence[str] = ()
    """The tables of earlier stages that it reads."""
    version: ClassVar[int] = 1
    """Raise this when the columns change, and add a migration: a file of another version is made again."""
    stored: ClassVar[bool] = True
    """Whether its table is written. If not, it is made whenever a later stage needs it."""
    adds_to: ClassVar["type[Stage] | None"] = None
    """The stage in whose files its columns are stored, row for row. They can be made again alone."""
    stamp: str = ""
    """The hash of the model of a stage with `adds_to`. Columns with another stamp are made again."""
    counted_by: ClassVar[Sequence[str]] = ()
    """Its rows are counted for each value of these columns, or else all together."""
    key: Sequence[str] = ()
    """The settings and models that shape its rows, as `run.json` names them, besides those upstream."""
    accelerated: bool = False
    """Whether it runs a neural network, on a GPU if there is one."""

    @property
    def home(self) -> str:
        """The table that stores its rows."""
        return self.adds_to.name if self.adds_to else self.name

    @abstractmethod
    def __call__(self, batch: Batch) -> pa.Table: ...


def keys_of(stages: Iterable[Stage]) -> dict[str, list[str]]:
    """Return each stored table's key, with those upstream. Added columns are under `TABLE/STAGE`."""
    keys: dict[str, set[str]] = {}
    stored = {}
    for stage in stages:
        keys[stage.name] = set(stage.key).union(*(keys[name] for name in stage.needs))
        if stage.stored:
            stored[f"{stage.home}/{stage.name}" if stage.adds_to else stage.name] = sorted(keys[stage.name])
    return stored


@dataclass
class Lazy(Generic[Model]):
    """A model that is opened once in each worker, however many stages hold it."""

    open: Callable[[], Model]

    @cached_property
    def model(self) -> Model:
        return self.open()

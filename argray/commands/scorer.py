"""What a worker of `score` does with one shard."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from upath import UPath

from argray.corpus.store.shards import Shard
from argray.corpus.store.threads import Thread
from argray.files import write_json, write_table
from argray.pairs import links_table
from argray.pairs.loading import PairModel
from argray.pairs.settings import LinkSettings
from argray.runtime.mapping import Piece
from argray.task_lookup import ValnovModel
from argray.valnov.arguments import SCHEMA as ARGUMENTS
from argray.valnov.arguments import argument_rows

_CHARACTERS_AT_ONCE = 200_000


def _together(threads: Iterable[Thread]) -> Iterator[list[Thread]]:
    """Small threads share their batches, which then fill with texts of like length."""
    some, characters = [], 0
    for thread in threads:
        some.append(thread)
        characters += sum(len(message.text) for message in thread.messages.values())
        if characters >= _CHARACTERS_AT_ONCE:
            yield some
            some, characters = [], 0
    if some:
        yield some


class Scorer:
    def __init__(
        self, pairs: PairModel, valnov: ValnovModel | None, runtime: LinkSettings, out: UPath
    ) -> None:
        self.linker = pairs.open(runtime)
        self.assessor = valnov.open(runtime) if valnov else None
        self.out = out

    def tables(self, threads: Iterable[Thread]) -> dict[str, pa.Table]:
        links: list[dict[str, Any]] = []
        arguments: list[dict[str, Any]] = []
        for some in _together(threads):
            links += links_table.link_rows(
                [pair for thread in some for pair in thread.replies], self.linker, {}
            )
            if self.assessor:
                for thread in some:
                    arguments += argument_rows(thread.title, thread.new, self.assessor, self.linker.embedder)
        tables = {"links": pa.Table.from_pylist(links, links_table.SCHEMA)}
        if self.assessor:
            tables["arguments"] = pa.Table.from_pylist(arguments, ARGUMENTS)
        return tables

    def __call__(self, piece: Piece) -> None:
        """The marker holds the shard's counts."""
        shard: Shard = piece.shard
        tables = self.tables(shard.threads())
        for name, table in tables.items():
            write_table(self.out / name / f"{shard.name}.parquet", table)
        counts = Counter(tables["links"]["source"].to_pylist())
        write_json(piece.marker, counts | Counter(arguments=len(tables.get("arguments", ()))))

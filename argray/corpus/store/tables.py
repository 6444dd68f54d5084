"""A result folder's tables, read back a little at a time."""

from collections.abc import Iterator
from typing import Any

import pyarrow.parquet as pq
from upath import UPath

from argray.corpus.messages import CORE_SCHEMA
from argray.files import read_table

Row = dict[str, Any]

_OTHERS = {*CORE_SCHEMA.names, "quoted_ids"}


def table_files(out: UPath, table: str) -> list[UPath]:
    return sorted((out / table).glob("[!._]*.parquet"))


def file_rows(path: UPath, columns: list[str] | None = None) -> Iterator[Row]:
    for batch in read_table(path, columns).to_batches(2000):
        yield from batch.to_pylist()


def study_columns(out: UPath) -> list[str]:
    """`community`, `score`, `deltas`, `parent_source` and those of `--keep`. The first release had none."""
    for path in table_files(out, "messages"):  # all have the same
        with path.open("rb") as file:
            return [name for name in pq.read_schema(file).names if name not in _OTHERS]
    return []

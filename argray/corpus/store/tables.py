"""A result folder's tables, read back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from argray.corpus.messages import CORE_SCHEMA
from argray.corpus.records import thread_key
from argray.files import read_table

Row = dict[str, Any]

_OTHERS = {*CORE_SCHEMA.names, "quoted_ids"}


def table_files(out: UPath, table: str) -> list[UPath]:
    return sorted((out / table).glob("[!._]*.parquet"))


def read_whole(out: UPath, table: str, columns: Sequence[str], filters: Any = None) -> pa.Table:
    """Read these columns from all of a table's files."""
    return pa.concat_tables(read_table(file, list(columns), filters) for file in table_files(out, table))


def footer(path: UPath) -> pq.FileMetaData:
    """Read a Parquet file's row count and metadata, and none of its rows."""
    with path.open("rb") as file:
        return pq.read_metadata(file)


def stored_schema(path: UPath) -> pa.Schema:
    return footer(path).schema.to_arrow_schema()


def file_rows(path: UPath, columns: list[str] | None = None) -> Iterator[Row]:
    for batch in read_table(path, columns).to_batches(2000):
        yield from batch.to_pylist()


def study_columns(out: UPath) -> list[str]:
    """Return the columns of `messages` beyond the core ones, such as `score` and those of `--keep`."""
    files = table_files(out, "messages")[:1]  # all have the same
    return [name for path in files for name in stored_schema(path).names if name not in _OTHERS]


class Lookup:
    """A reader of a table's rows by thread, which opens only the files that may hold them."""

    def __init__(self, files: list[UPath], columns: list[str] | None = None) -> None:
        self.columns, self.ranges = columns, {}
        for path in files:
            if threads := read_table(path, ["thread_id"])["thread_id"].unique().to_pylist():
                keys = list(map(thread_key, threads))
                self.ranges[path] = min(keys), max(keys)

    def of(self, threads: set[str], *key: str) -> dict[tuple[str, ...], list[Row]]:
        """Read these threads' rows, grouped by thread and the `key` columns, which the rows lose."""
        keys = list(map(thread_key, threads))
        low, high = min(keys), max(keys)
        found = defaultdict(list)
        for path in (path for path, (first, last) in self.ranges.items() if first <= high and last >= low):
            for row in read_table(path, self.columns, [("thread_id", "in", threads)]).to_pylist():
                found[tuple(map(row.pop, ("thread_id", *key)))].append(row)
        return found

"""Records set down in batches sorted by their thread's key, so that any range of threads reads back alone."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from argray.corpus.ancestry import find_threads, look_up
from argray.corpus.records import SCHEMA, Record, from_table, thread_key, to_table
from argray.files import read_table, write_bytes, write_table

_BATCH_BYTES = 96 << 20
_RECORD_BYTES = 400
"""What Python holds for a record besides its text."""
_ROW_GROUP = 1000
_key = lru_cache(maxsize=1 << 14)(thread_key)


def read_between(path: UPath, column: str, low: int | str, high: int | str) -> pa.Table:
    """Both ends are inside. Of a file sorted by `column`, only the row groups in question are read."""
    return read_table(path, filters=[(column, ">=", low), (column, "<=", high)])


def write_sorted(path: UPath, table: pa.Table) -> None:
    keys = pa.array(map(_key, table["thread_id"].to_pylist()), pa.int64())
    table, sink = table.append_column("key", keys).take(pc.sort_indices(keys)), pa.BufferOutputStream()
    # It is read once, by key, so dictionaries and the other columns' statistics would only cost time.
    pq.write_table(
        table, sink, _ROW_GROUP, compression="zstd", use_dictionary=False, write_statistics=["key"]
    )
    write_bytes(path, sink.getvalue().to_pybytes())


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text) + _RECORD_BYTES
        if size >= _BATCH_BYTES:
            yield batch
            batch.clear()
            size = 0
    yield batch


def write_batches(records: Iterable[Record], folder: UPath) -> tuple[list[str], list[str], int]:
    """The names of the sorted batches, of those whose records have no thread yet, and the records' number."""
    sorted_names, loose_names, count = [], [], 0
    for index, batch in enumerate(_batches(records)):
        count += len(batch)
        if placed := [record for record in batch if record.thread_id]:
            sorted_names.append(f"sorted-{index}.parquet")
            write_sorted(folder / sorted_names[-1], to_table(placed))
        if loose := [record for record in batch if not record.thread_id]:
            loose_names.append(f"loose-{index}.parquet")
            write_table(folder / loose_names[-1], to_table(loose))
    return sorted_names, loose_names, count


def place_loose(
    loose: Sequence[UPath], others: Sequence[UPath], folder: UPath
) -> tuple[list[UPath], pa.Table]:
    """Give threads to records that name none. Returns their sorted batches, and each id's thread.

    This holds every such id in memory, but no text. `others` are tables of ids whose threads are known.
    """
    links = pa.concat_tables(read_table(path, ["id", "parent_id", "kind"]) for path in loose)
    known = [SCHEMA.empty_table().select(["id", "thread_id"])]
    for path in others:
        table = read_table(path, ["id", "thread_id"])
        known.append(table.filter(pc.is_in(table["id"], links["parent_id"])))
    threads = find_threads(links, pa.concat_tables(known))
    column, batches = look_up(threads, links["id"]), []
    for index, table in enumerate(map(read_table, loose)):
        batches.append(folder / f"placed-{index}.parquet")
        place = table.column_names.index("thread_id")
        write_sorted(batches[-1], table.set_column(place, "thread_id", column[: len(table)]))
        column = column[len(table) :]
    return batches, threads


def read_range(batches: Sequence[UPath], low: int, high: int) -> list[Record]:
    return [record for batch in batches for record in from_table(read_between(batch, "key", low, high))]

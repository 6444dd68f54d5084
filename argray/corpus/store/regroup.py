"""Records set down in runs sorted by their thread's key, so that any range of threads reads back alone."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.ancestry import find_threads, parents_of
from argray.corpus.records import Record, from_table, thread_key, to_table
from argray.files import read_table, write_table

_RUN_BYTES = 96 << 20
_RECORD_BYTES = 400
"""What Python holds for a record besides its text."""
_ROW_GROUP = 1000
_key = lru_cache(maxsize=1 << 14)(thread_key)


def read_between(path: UPath, column: str, low: int | str, high: int | str) -> pa.Table:
    """Both ends are inside. Of a file sorted by `column`, only the row groups in question are read."""
    return read_table(path, filters=[(column, ">=", low), (column, "<=", high)])


def _write_run(path: UPath, table: pa.Table) -> None:
    keys = pa.array(map(_key, table["thread_id"].to_pylist()), pa.int64())
    write_table(path, table.append_column("key", keys).take(pc.sort_indices(keys)), _ROW_GROUP)


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text) + _RECORD_BYTES
        if size >= _RUN_BYTES:
            yield batch
            batch.clear()
            size = 0
    yield batch


def write_runs(records: Iterable[Record], folder: UPath) -> tuple[list[str], list[str], int]:
    """The names of the runs, of those whose records have no thread yet, and the number of records."""
    runs, loose_runs, count = [], [], 0
    for index, batch in enumerate(_batches(records)):
        count += len(batch)
        if placed := [record for record in batch if record.thread_id]:
            runs.append(f"run-{index}.parquet")
            _write_run(folder / runs[-1], to_table(placed))
        if loose := [record for record in batch if not record.thread_id]:
            loose_runs.append(f"loose-{index}.parquet")
            write_table(folder / loose_runs[-1], to_table(loose))
    return runs, loose_runs, count


def place_loose(
    loose: Sequence[UPath], others: Sequence[UPath], folder: UPath
) -> tuple[list[UPath], pa.Table]:
    """Give threads to records that name none. Returns their runs, and each id's thread.

    This holds every such id in memory, but no text. `others` are tables of ids whose threads are known.
    """
    links = pa.concat_tables(read_table(path, ["id", "parent_id"]) for path in loose)
    parents = parents_of(links["id"].to_pylist(), links["parent_id"].to_pylist())
    known: dict[str, str] = {}
    for path in others:
        table = read_table(path, ["id", "thread_id"])
        table = table.filter(pc.is_in(table["id"], links["parent_id"].combine_chunks()))
        known |= zip(table["id"].to_pylist(), table["thread_id"].to_pylist(), strict=True)
    threads = find_threads(parents, known)
    runs = [folder / f"placed-{index}.parquet" for index in range(len(loose))]
    for source, run in zip(loose, runs, strict=True):
        table = read_table(source)
        column = pa.array([threads[name] for name in table["id"].to_pylist()], pa.string())
        _write_run(run, table.set_column(table.column_names.index("thread_id"), "thread_id", column))
    return runs, pa.table({"id": list(threads), "thread_id": list(threads.values())})


def read_range(runs: Sequence[UPath], low: int, high: int) -> list[Record]:
    return [record for run in runs for record in from_table(read_between(run, "key", low, high))]

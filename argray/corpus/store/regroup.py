"""Records set down in batches sorted by their thread's key, so that any range of threads reads back alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow.parquet.encryption import create_decryption_properties, create_encryption_properties
from upath import UPath

from argray.corpus.ancestry import cut_from_notices, find_threads, look_up
from argray.corpus.mail_threads import MailThreads
from argray.corpus.messages import with_column
from argray.corpus.records import Record, first_place, from_table, thread_key, to_table
from argray.files import read_table, write_bytes

_BATCH_BYTES = 96 << 20
_RECORD_BYTES = 400
"""What Python holds for a record besides its text."""
_ROW_GROUP = 1000
_key = lru_cache(maxsize=1 << 14)(thread_key)


FileKey = Callable[[str], bytes | None]
"""Gives the key that encrypts the file of this name, or None to leave it in the clear."""


def _in_the_clear(name: str) -> None:
    return None


def _write(path: UPath, table: pa.Table, file_key: FileKey) -> None:
    sink, key = pa.BufferOutputStream(), file_key(f"{path.parent.name}/{path.name}")
    # It is read by `key`, so dictionaries and the other columns' statistics would only cost time.
    layout = {"compression": "zstd", "use_dictionary": False, "write_statistics": ["key"]}
    encryption = create_encryption_properties(key) if key else None
    pq.write_table(table, sink, _ROW_GROUP, encryption_properties=encryption, **layout)
    write_bytes(path, sink.getvalue().to_pybytes())


def _read(path: UPath, file_key: FileKey, columns: list[str] | None = None, filters: Any = None) -> pa.Table:
    key = file_key(f"{path.parent.name}/{path.name}")
    return read_table(path, columns, filters, create_decryption_properties(key) if key else None)


def write_sorted(path: UPath, table: pa.Table, file_key: FileKey = _in_the_clear) -> None:
    """Write records sorted by their thread's key, which is added as the column `key`."""
    keys = pa.array(map(_key, table["thread_id"].to_pylist()), pa.int64())
    _write(path, table.append_column("key", keys).take(pc.sort_indices(keys)), file_key)


def read_keys(path: UPath, low: int, high: int, file_key: FileKey = _in_the_clear) -> pa.Table:
    """Read the records whose keys lie from `low` to `high` inclusive, and no other row group."""
    return _read(path, file_key, filters=[("key", ">=", low), ("key", "<=", high)])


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


def write_batches(
    records: Iterable[Record], folder: UPath, file_key: FileKey
) -> tuple[list[str], list[str], int]:
    """Store records, and return the batches with threads, those without, and the number of records."""
    sorted_names, loose_names, count = [], [], 0
    for index, batch in enumerate(_batches(records)):
        count += len(batch)
        if placed := [record for record in batch if record.thread_id]:
            sorted_names.append(f"sorted-{index}.records")
            write_sorted(folder / sorted_names[-1], to_table(placed), file_key)
        if loose := [record for record in batch if not record.thread_id]:
            loose_names.append(f"loose-{index}.records")
            _write(folder / loose_names[-1], to_table(loose), file_key)
    return sorted_names, loose_names, count


def place_loose(
    loose: Sequence[UPath], others: Sequence[UPath], folder: UPath, file_key: FileKey
) -> list[UPath]:
    """Give threads to records that name none, and return a sorted batch for each batch of `loose`.

    This holds every such id in memory, but no text. `others` are tables of ids whose threads are known.
    """
    mboxes = dict.fromkeys(path for path in loose if _read(path, file_key, ["references"])[0].drop_null())
    mails = MailThreads(lambda: (mail for path in mboxes for mail in from_table(_read(path, file_key))))

    def completed(path: UPath, columns: list[str] | None = None) -> pa.Table:
        if path not in mboxes:
            return _read(path, file_key, columns)
        table = to_table(list(map(mails.completed, from_table(_read(path, file_key)))))
        return table.select(columns) if columns else table

    columns = ["id", "parent_id", "thread_id", "kind", "withheld"]
    links = pa.concat_tables(completed(path, columns) for path in loose)
    tables = (_read(path, file_key, columns) for path in others)
    known = pa.concat_tables([links[:0], *(t.filter(pc.is_in(t["id"], links["parent_id"])) for t in tables)])
    parents = pa.concat_tables([known, links])
    threads = find_threads(cut_from_notices(links, parents), known)
    column, batches = look_up(threads, links["id"]), []
    for index, table in enumerate(cut_from_notices(completed(path), parents) for path in loose):
        batches.append(folder / f"placed-{index}.records")
        write_sorted(batches[-1], with_column(table, "thread_id", column[: len(table)]), file_key)
        column = column[len(table) :]
    return batches


def read_range(batches: Iterable[tuple[UPath, int]], low: int, high: int, file_key: FileKey) -> list[Record]:
    """Read the threads whose keys lie from `low` to `high`. Each batch comes with its input's rank."""
    records = []
    for path, rank in batches:
        table = read_keys(path, low, high, file_key)
        records += from_table(with_column(table, "order", pc.add(table["order"], first_place(rank))))
    return records

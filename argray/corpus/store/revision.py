"""Carrying an addition's changes into the files that were stored before it. Doing so twice is harmless."""

import re
from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.messages import SCHEMA, completed, with_column
from argray.corpus.store.catalogue import Catalogue, Changes, Updates, rounds
from argray.corpus.store.shards import SHARD_NAME
from argray.corpus.store.tables import footer, stored_schema
from argray.files import digest_files, existing, names_in, read_table, remove, write_table

ROW_GROUP = 1000
KEY_COLUMNS = ["thread_id", "id"]
_MESSAGE_FILE = re.compile(r"r\d{3}-\d{5}")
_FORMER = b"argray.former_hashes"


def _without(table: pa.Table, column: str, values: pa.Array) -> pa.Table:
    return table.filter(pc.invert(pc.is_in(table[column], values)))


def _with_columns(table: pa.Table, columns: pa.Table) -> pa.Table:
    """Take each message's values from its row of `columns`. One that has no row there keeps its own."""
    own, given = (pc.binary_join_element_wise(t["thread_id"], t["id"], "\0") for t in (table, columns))
    rows = pc.index_in(own, given)
    for name in columns.drop_columns(KEY_COLUMNS).column_names:
        table = with_column(table, name, pc.if_else(rows.is_valid(), columns[name].take(rows), table[name]))
    return table


def revise(
    path: UPath,
    keep: Sequence[str],
    replaced: Sequence[str] = (),
    updates: Updates | None = None,
    columns: pa.Table | None = None,
) -> None:
    """Rewrite a stored file of messages without the replaced threads, and with updated columns."""
    stored = read_table(path)
    table = _without(completed(stored, keep), "thread_id", pa.array(replaced, pa.string()))
    if columns and len(table):
        table = _with_columns(table, columns)
    if updates and len(table):
        names = ["deltas", "thread_language"]
        rows = zip(*table.select([*KEY_COLUMNS, *names]).to_pydict().values(), strict=True)
        values = zip(*(updates.get(thread, {}).get(name, old) for thread, name, *old in rows), strict=True)
        for name, column in zip(names, values, strict=True):
            table = with_column(table, name, pa.array(column, table[name].type))
    if not table.equals(stored):
        metadata = dict(stored.schema.metadata or {})
        metadata[_FORMER] = b" ".join([*metadata.get(_FORMER, b"").split(), digest_files([path]).encode()])
        write_table(path, table.replace_schema_metadata(metadata), ROW_GROUP)


def was_revised_from(path: UPath, digest: str) -> bool:
    """Whether argray rewrote this file of messages from one that had this digest."""
    try:
        return digest.encode() in (footer(path).metadata or {}).get(_FORMER, b"").split()
    except pa.ArrowInvalid:
        return False


def _rename_shards(out: UPath, tables: Collection[str], changes: Changes) -> None:
    """Store under each shard's new name the rows of the threads that it keeps."""
    threads, there = pa.array(changes.replaced, pa.string()), {name: names_in(out / name) for name in tables}
    for old, new in ((f"{old}.parquet", f"{new}.parquet") for old, new in changes.renamed.items()):
        stored = {name: read_table(out / name / old) for name in tables if old in there[name]}
        for name, table in stored.items():
            if "thread_id" in table.column_names:
                write_table(out / name / new, _without(table, "thread_id", threads))
            elif "sentence_id" in table.column_names and "sentences" in stored:
                kept = _without(stored["sentences"], "thread_id", threads)["id"].combine_chunks()
                write_table(out / name / new, table.filter(pc.is_in(table["sentence_id"], kept)))


def _sweep(folder: UPath, pattern: re.Pattern[str], current: Collection[str]) -> None:
    """Remove the files whose names match argray's pattern and are not `current`."""
    for name in names_in(folder):
        stem, _, ending = name.rpartition(".")
        if ending in ("parquet", "json") and pattern.fullmatch(stem) and stem not in current:
            remove(folder / name)


def settle(out: UPath, catalogue: Catalogue, tables: Collection[str]) -> None:
    """Make the stored files agree with a new catalogue. The folders `tables` hold a file a shard."""
    changes = catalogue.pending or Changes(replaced=[], updates={}, files=[], renamed={})
    columns = SCHEMA.names + catalogue.keep  # pandas takes the columns of whichever file comes first
    catalogue.write(out)  # this also restores a copy that was damaged
    if not catalogue.pending and catalogue.columns == columns:
        return
    if catalogue.pending:
        remove(out / "summary.json")
    _rename_shards(out, tables, changes)
    missing = catalogue.missing(out)
    for file in (file for file in catalogue.files if file not in missing):
        if file.name in changes.files:
            parts = [part for part in changes.new_columns if part.overlaps(file.low, file.high)]
            values = [read_table(path) for path in existing(part.new_columns(out) for part in parts)]
            new = pa.concat_tables(values) if values else None
            revise(file.path(out), catalogue.keep, changes.replaced, changes.updates, new)
        elif catalogue.columns != columns and stored_schema(file.path(out)).names != columns:
            revise(file.path(out), catalogue.keep)
    _sweep(out / "messages", _MESSAGE_FILE, {file.name for file in catalogue.files})
    shards = {cut.name for file in catalogue.files for cut in file.slices}
    for name in tables:
        _sweep(out / name, SHARD_NAME, shards)
        _sweep(out / name, _MESSAGE_FILE, ())  # such a file describes whole threads, which may have grown
    remove(rounds(out))
    catalogue.model_copy(update={"pending": None, "columns": columns}).write(out)

"""`--join`: the columns of a user's own table, put into `messages/` by message or by thread."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
from upath import UPath

from argray.corpus.masking.columns import holds_names
from argray.corpus.messages import stored_name
from argray.corpus.privacy import PSEUDONYM
from argray.corpus.read.csv_files import MissingColumns, column_key, column_names, read_rows
from argray.corpus.store.catalogue import read_catalogue
from argray.corpus.store.revision import KEY_COLUMNS, revise, settle
from argray.errors import UserError
from argray.files import locate_input, read_table, remove

Warn = Callable[[str], None]

_KEYS = ("message_id", "comment_id", "id", "thread_id")
_DECIMAL_COMMA, _THOUSANDS = re.compile(r"-?\d+(,\d+)?"), re.compile(r"-?(0|[1-9]\d{0,2}(,\d{3})?)")


class OwnTable(NamedTuple):
    path: UPath
    by_message: bool
    keys: list[tuple[int, str, str]]
    """Each row's line, thread and message. An id that the table does not give is empty."""
    columns: pa.Table


def _column(cells: list[str]) -> pa.Array:
    """Make empty cells null, and write minus signs and decimal commas as a program reads them."""
    cells = [re.sub(r"^−(?=\d)", "-", unicodedata.normalize("NFC", cell)) for cell in cells]
    filled = list(filter(None, cells))
    decimal = all(map(_DECIMAL_COMMA.fullmatch, filled)) and not all(map(_THOUSANDS.fullmatch, filled))
    return pa.array([(cell.replace(",", ".") if decimal else cell) or None for cell in cells], pa.string())


def _header(path: UPath, encoding: str) -> tuple[str, list[str]]:
    """Return the column that identifies a row, and the names of those that are no ids."""
    for key in _KEYS:
        with suppress(MissingColumns):
            names = (name.strip() for name in column_names(path, [key], encoding))
            return key, [name for name in names if column_key(name) not in ("", *map(column_key, _KEYS))]
    raise UserError(f"{path}: --join needs a column called {', '.join(_KEYS[:-1])} or {_KEYS[-1]}")


def read_own_table(address: str, encoding: str) -> OwnTable:
    key, names = _header(path := locate_input(address), encoding)
    rows = dict(read_rows(path, [key], ["thread_id", *names], encoding))
    if not (rows and names):
        raise UserError(f"{path} has nothing to join: it needs rows, and a column besides the ids")
    if not all(map(str.isprintable, names)):
        raise UserError(f"{path}: a column's name holds a line break or another control character")
    by_message = key != "thread_id"
    keys = [
        (line, row.get("thread_id", "").strip(), row[key].strip() * by_message) for line, row in rows.items()
    ]
    columns = {stored_name(name): _column([row[name].strip() for row in rows.values()]) for name in names}
    return OwnTable(path, by_message, keys, pa.table(columns))


def _spellings(name: str) -> set[str]:
    """Return an id as it is stored, without Reddit's prefix, and as exports and pandas may write it."""
    return {name, re.sub(r"^t[13]_", "", name), f"'{name}", *[f"{name}.0"] * name.isdecimal()}


def _matched(table: OwnTable, threads: Sequence[str], ids: Sequence[str], warn: Warn) -> pa.Table:
    """Return the table's columns with a row for each message, or refuse a doubtful match."""
    stored, places = ids if table.by_message else threads, defaultdict(list)
    wanted = {name or thread for _, thread, name in table.keys}
    for place, name in enumerate(stored):
        for spelling in _spellings(name) & wanted:
            places[spelling].append(place)
    rows: list[int | None] = [None] * len(ids)
    cells, strays = table.columns.to_pylist(), []
    for row, (line, thread, name) in enumerate(table.keys):
        key, where = name if table.by_message else thread, f"{table.path}, line {line}"
        found = [place for place in places[key] if not thread or thread in _spellings(threads[place])]
        found = [place for place in found if stored[place] == key] or found
        if table.by_message and len(found) > 1:
            raise UserError(f"{where}: several threads have a message {key!r}. Add a column thread_id.")
        strays += [f"{key[:80]!r} in line {line}"] * (not found)
        for place in found:
            if (earlier := rows[place]) is not None and cells[earlier] != cells[row]:
                raise UserError(f"{where}: {key!r} has other values in line {table.keys[earlier][0]}")
            rows[place] = row
    kind = "message" if table.by_message else "thread"
    if len(strays) == len(cells):
        raise UserError(f"{table.path}: no row names a {kind} such as {stored[0]!r}. It has {strays[0]}.")
    if strays:
        warn(f"{table.path}: {len(strays):,} row(s) name no {kind} that was kept, such as {strays[0]}.")
    return table.columns.take(pa.array(rows, pa.int64()))


def join(out: UPath, tables: Sequence[OwnTable], warn: Warn) -> None:
    """Set the tables' columns in every file of messages. Columns that were joined earlier stay."""
    catalogue = read_catalogue(out)
    keys = [read_table(file.path(out), KEY_COLUMNS) for file in catalogue.files]
    values = pa.concat_tables(keys)
    threads, ids = values.to_pydict().values()
    for table in tables:
        matched = _matched(table, threads, ids, warn)
        for name in matched.column_names:
            if name in values.column_names or name in set(catalogue.keep) - set(catalogue.joined):
                raise UserError(f"{table.path}: --keep or another table gives a column {name}. Rename it.")
            cells = matched[name].drop_null().unique().to_pylist()
            if any(holds_names(name, cell) and not PSEUDONYM.fullmatch(cell) for cell in cells):
                warn(f"{table.path}: {name} may hold people's names, and a joined column is not masked.")
            values = values.append_column(name, matched[name])
    if new := set(values.column_names[2:]) - set(catalogue.joined):
        remove(out / "summary.json")
        catalogue.keep, catalogue.joined = sorted({*catalogue.keep, *new}), sorted({*catalogue.joined, *new})
        settle(out, catalogue, [])
    for file, own in zip(catalogue.files, keys, strict=True):
        part, values = values[: len(own)], values[len(own) :]
        if not read_table(file.path(out), part.column_names).equals(part):
            remove(out / "summary.json")  # so that nothing reads a column that is half changed
            revise(file.path(out), catalogue.keep, columns=part)

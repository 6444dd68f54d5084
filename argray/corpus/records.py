"""A message as a file gives it, before it is cleaned and its thread is seen."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from argray.corpus.messages import FIRST_SCHEMA, Kept, Kind, Quote
from argray.corpus.text.markdown import storable

KEYS = 1 << 63


class Malformed(ValueError):
    """An item that is no message of its file's format. It is dropped and counted."""


class Record(NamedTuple):
    id: str
    thread_id: str | None
    parent_id: str | None
    kind: Kind | None
    """None where the format does not say, and it follows from the thread."""
    author: str | None
    created: float | None
    title: str
    text: str
    quotes: tuple[Quote, ...] | None = None
    """Given only for a message that argray has already cleaned."""
    community: str | None = None
    score: int | None = None
    kept: Kept = ()


_QUOTE = pa.struct({"text": pa.string(), "before": pa.int32(), "of": pa.string(), "author": pa.string()})
SCHEMA = pa.schema(
    {field.name: field.type for field in FIRST_SCHEMA}
    | {"created": pa.float64(), "quotes": pa.list_(_QUOTE), "community": pa.string(), "score": pa.int64()}
    | {"kept": pa.map_(pa.string(), pa.string())}
)


def thread_key(thread_id: str, salt: str = "") -> int:
    """Spreads threads evenly over `range(KEYS)`, the same in every process."""
    return int.from_bytes(hashlib.blake2b(f"{salt}:{thread_id}".encode(), digest_size=8).digest()) >> 1


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict | list | bytes):
        raise Malformed(f"expected text, not {type(value).__name__}")
    return "" if value is None or value != value else str(value)  # pandas writes a gap as NaN


def to_table(records: Sequence[Record]) -> pa.Table:
    return pa.table(list(zip(*records, strict=True)), schema=SCHEMA)


def from_table(table: pa.Table) -> list[Record]:
    columns = [table[name].to_pylist() for name in SCHEMA.names]
    columns[8] = [each if each is None else tuple(Quote(**quote) for quote in each) for each in columns[8]]
    columns[-1] = list(map(tuple, columns[-1]))
    return list(map(Record._make, zip(*columns, strict=True)))

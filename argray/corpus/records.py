"""A message as a file gives it, before it is cleaned and its thread is seen."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from argray.corpus.messages import CORE_SCHEMA, Kept, Kind, ParentSource, Quote
from argray.corpus.text.characters import storable
from argray.corpus.text.markups import Markup

KEYS = 1 << 63
"""How many values `thread_key` can take."""
NO_AUTHOR = (None, "[deleted]", "[unknown]")
_INT64_LIMIT = 1 << 63
_TEXT_FIELDS = ("rendered", "raw", "text", "html", "plain", "markdown", "content", "body", "value")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:[,'\s]\d{3})+")


class Malformed(ValueError):
    """An item that is no message of its file's format. It is dropped and counted."""


class OtherKind(Malformed):
    """An item that its format has beside messages, such as a playlist. That is no fault of the file."""


class Record(NamedTuple):
    id: str
    thread_id: str | None
    parent_id: str | None
    kind: Kind | None
    """This is None where the format does not say, and the kind follows from the thread."""
    author: str | None
    created: float | None
    title: str
    text: str
    quotes: tuple[Quote, ...] | None = None
    """These are given only for a message that argray has already cleaned."""
    community: str | None = None
    score: int | None = None
    kept: Kept = ()
    deltas: int | None = 0
    markup: Markup = "markdown"
    parent_source: ParentSource | None = None
    finds_parent: bool = False
    """Whether, with no parent, it answers the message that it quotes or else the opening post."""
    order: int | None = None
    """This is the record's place in the inputs. It is None in a format whose ids can be trusted."""
    scope: str = ""
    """Where other files have the same ids, this stands before the record's ids until it is in its thread."""
    hidden: bool = False
    """Whether argray has already replaced its names with pseudonyms."""
    aliases: tuple[str, ...] = ()
    """The other names that the source gives its author, such as a display name."""
    mentioned: tuple[tuple[str, ...], ...] | None = None
    """For each user whom its text names, that user's `author` and other names."""
    withheld: str | None = None
    """Why it is dropped, where the source lists it among a thread's posts and it is none for readers."""
    thread_size: int | None = None
    """How many posts the source says that its thread has."""
    references: str | None = None
    """The ids of a mail's ancestors, nearest first, with spaces between. None outside an mbox."""

    @property
    def is_placed(self) -> bool:
        """Whether its kind and parent are known without the rest of its thread."""
        return bool(self.kind) and self.order is None


_QUOTE = pa.struct({"text": pa.string(), "before": pa.int32(), "of": pa.string(), "author": pa.string()})
SCHEMA = pa.schema(
    {field.name: field.type for field in CORE_SCHEMA}
    | {"created": pa.float64(), "quotes": pa.list_(_QUOTE), "community": pa.string(), "score": pa.int64()}
    | {"kept": pa.map_(pa.string(), pa.string()), "deltas": pa.int64(), "markup": pa.string()}
    | {"parent_source": pa.string(), "finds_parent": pa.bool_(), "order": pa.int64(), "scope": pa.string()}
    | {
        "hidden": pa.bool_(),
        "aliases": pa.list_(pa.string()),
        "mentioned": pa.list_(pa.list_(pa.string())),
        "withheld": pa.string(),
        "thread_size": pa.int64(),
        "references": pa.string(),
    }
)


def thread_key(thread_id: str, salt: str = "") -> int:
    """Spread threads evenly over `range(KEYS)`, the same in every process."""
    return int.from_bytes(hashlib.blake2b(f"{salt}:{thread_id}".encode(), digest_size=8).digest()) >> 1


def key_range(index: int, ranges: int) -> tuple[int, int]:
    """The first and the last key of one of so many equal ranges."""
    return KEYS * index // ranges, KEYS * (index + 1) // ranges - 1


def first_place(rank: int) -> int:
    """Give the `order` at which the records of an input begin, from its rank among the inputs."""
    return rank << 40


def as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value if value.isascii() else storable(value)
    if isinstance(value, dict) and value:
        key = next((key for key in value if key in _TEXT_FIELDS), "FIELD")  # any other key may be a name
        raise Malformed(f"expected text, not an object. A column flag names a field in one as COLUMN.{key}")
    if isinstance(value, dict | list | bytes):
        raise Malformed(f"expected text, not {type(value).__name__}")
    return "" if value != value else str(value)  # pandas writes a gap as NaN


def as_name(value: Any) -> str | None:
    """Read the name of an author or a community. pandas writes user 7 as `7.0` where a column has a gap."""
    name = as_text(value).strip()
    return (name[:-2] if name.endswith(".0") and name[:-2].isdigit() else name) or None


def as_count(value: Any) -> int | None:
    """Read a whole number, or give None if the value is none."""
    if type(value) is int:
        return value if -_INT64_LIMIT <= value < _INT64_LIMIT else None
    if value is None or value == "":
        return None
    text = str(value).strip().replace("−", "-")
    try:
        number = float(
            re.sub(r"[^-\d]", "", text)
            if isinstance(value, str) and _GROUPED.fullmatch(text)
            else text.replace(",", ".")
        )
    except ValueError:
        return None
    return int(number) if number.is_integer() and abs(number) < _INT64_LIMIT else None


def to_table(records: Sequence[Record]) -> pa.Table:
    return pa.table(list(zip(*records, strict=True)), schema=SCHEMA)


def _values(table: pa.Table, name: str) -> list[Any]:
    """Convert a column to Python values. Empty columns, which most are, skip the slow conversion."""
    if (column := table[name]).null_count == len(table):
        return [None] * len(table)
    if name == "quotes":
        return [
            quotes if quotes is None else tuple(Quote(**quote) for quote in quotes)
            for quotes in column.to_pylist()
        ]
    if name == "mentioned":
        return [users and tuple(map(tuple, users)) for users in column.to_pylist()]
    if name in ("kept", "aliases"):
        is_filled = len(column.combine_chunks().values)
        return list(map(tuple, column.to_pylist())) if is_filled else [()] * len(table)
    is_exact = column.type == pa.string() or not column.null_count
    return column.to_numpy().tolist() if is_exact else column.to_pylist()


def from_table(table: pa.Table) -> list[Record]:
    return list(map(Record._make, zip(*(_values(table, name) for name in Record._fields), strict=True)))

"""A clean message, and the table that stores it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from itertools import repeat, zip_longest
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from argray.migrations.messages import with_parent_source

LONGEST_MESSAGE = 200_000
"""The most characters in a message, which is five times what Reddit allows."""

Kind = Literal["post", "comment"]
ParentSource = Literal["given", "quote", "opening_post"]
Kept = tuple[tuple[str, str], ...]
"""The names and values of the `--keep` columns that a message has."""


class Quote(NamedTuple):
    """A quote that was taken out of a message."""

    text: str
    before: int
    """Offset in the message's text of the paragraph that came right after the quote."""
    of: str | None = None
    """The id or post number that the markup names. In a `Message`, an id of its thread."""
    author: str | None = None
    """The name that the markup gives. It is never stored."""


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    thread_id: str
    parent_id: str | None
    kind: Kind
    author: str | None
    created: datetime | None
    title: str
    """A post's title, with which its text starts too. Empty for a comment."""
    text: str
    """The message's own words: no markup, no quotes, paragraphs apart by a blank line."""
    quotes: tuple[Quote, ...] = ()
    community: str | None = None
    score: int | None = None
    deltas: int | None = 0
    """The deltas that the message won, or None if they were not counted."""
    parent_source: ParentSource | None = None
    kept: Kept = ()
    thread_language: str | None = None
    """The ISO 639 code of the language of most of its thread, if that could be told."""


CORE_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("thread_id", pa.string()),
        ("parent_id", pa.string()),
        ("kind", pa.string()),
        ("author", pa.string()),
        ("created", pa.timestamp("us", "UTC")),
        ("title", pa.string()),
        ("text", pa.string()),
        ("quotes", pa.list_(pa.struct([("text", pa.string()), ("before", pa.int32())]))),
    ]
)
"""The columns that every table of messages has, and by which one is recognised."""
SCHEMA = pa.schema(
    [
        *CORE_SCHEMA,
        ("quoted_ids", pa.list_(pa.string())),
        ("community", pa.string()),
        ("score", pa.int64()),
        ("deltas", pa.int64()),
        ("parent_source", pa.string()),
        ("thread_language", pa.string()),
    ]
)
_TAKEN = {*SCHEMA.names, "links", "arguments"}
"""The last two stand beside the columns in the ConvoKit export."""
_PLAIN = [name for name in SCHEMA.names if name not in ("quotes", "quoted_ids")]


def stored_name(column: str) -> str:
    """Return the name under which a `--keep` column is stored, so that it hides none of argray's."""
    return f"source_{column}" if column.casefold() in _TAKEN else column


def to_table(messages: Iterable[Message], keep: Sequence[str] = ()) -> pa.Table:
    messages = list(messages)
    columns: dict[str, list[Any]] = {name: list(map(attrgetter(name), messages)) for name in _PLAIN}
    columns["quotes"] = [message.quotes and [quote[:2] for quote in message.quotes] for message in messages]
    columns["quoted_ids"] = [
        message.quotes and [quote.of for quote in message.quotes] for message in messages
    ]
    table = pa.table(columns, SCHEMA)
    kept = [dict(message.kept) for message in messages] if keep else []
    for name in keep:
        table = table.append_column(name, pa.array([values.get(name) for values in kept], pa.string()))
    return table


def completed(table: pa.Table, keep: Sequence[str] = ()) -> pa.Table:
    """Give a stored table every column of `SCHEMA` and then those of `keep`, null where it lacks one."""
    table = with_parent_source(table)
    schema = pa.schema([*SCHEMA, *((name, pa.string()) for name in keep)], table.schema.metadata)
    there = set(table.column_names)
    columns = [
        table[field.name] if field.name in there else pa.nulls(len(table), field.type) for field in schema
    ]
    return pa.table(columns, schema=schema)


def with_column(table: pa.Table, name: str, values: Any) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, values)


def stored_quotes(quotes: list[dict[str, Any]], ids: list[str | None] | None) -> tuple[Quote, ...]:
    return tuple([Quote(quote["text"], quote["before"], of) for quote, of in zip_longest(quotes, ids or ())])


def from_table(table: pa.Table) -> list[Message]:
    """Turn a table into messages, without the `--keep` columns, which no stage reads."""
    columns = completed(table).to_pydict()
    columns |= {"quotes": map(stored_quotes, columns["quotes"], columns["quoted_ids"]), "kept": repeat(())}
    return list(map(Message, *(columns[field.name] for field in fields(Message))))

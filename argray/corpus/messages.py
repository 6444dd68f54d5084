"""A clean message, and the table that stores it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import pyarrow as pa

Kind = Literal["post", "comment"]


class Quote(NamedTuple):
    """A Markdown quote that was taken out of a message."""

    text: str
    before: int
    """Offset in the message's text of the paragraph that came right after the quote."""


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


SCHEMA = pa.schema(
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


def to_table(messages: Iterable[Message]) -> pa.Table:
    messages = list(messages)
    return pa.table({name: [getattr(each, name) for each in messages] for name in SCHEMA.names}, SCHEMA)


def from_table(table: pa.Table) -> list[Message]:
    return [
        Message(**row | {"quotes": tuple(Quote(**quote) for quote in row["quotes"])})
        for row in table.select(SCHEMA.names).to_pylist()
    ]

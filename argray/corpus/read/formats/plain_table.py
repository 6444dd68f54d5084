"""Any other forum: rows with an id, a parent and a text."""

import re
from functools import cached_property, lru_cache
from typing import Any

from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.times import seconds
from argray.corpus.records import Malformed, Record, as_text
from argray.errors import UserError

_WHOLE_FLOAT = re.compile(r"(-?\d+)[.,]0+")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_REDDIT = ("t1_", "t3_")
_EXACT_FLOATS = 1 << 53
_key = lru_cache(maxsize=1024)(column_key)


def _id(value: Any, column: str, own_id: str = "") -> str:
    """pandas turns a column of whole numbers with gaps into floats, which `own_id` gives away."""
    text = as_text(value).strip()
    if own_id and text.startswith(_REDDIT) and not own_id.startswith(_REDDIT):
        return text[3:]  # Reddit's clients give an id bare, and its parent with a prefix
    as_float = isinstance(value, float) or (own_id.isascii() and own_id.isdigit())
    whole = _WHOLE_FLOAT.fullmatch(text) if as_float else None
    if _ROUNDED.fullmatch(text) or (whole and (len(whole[1]) > 17 or int(whole[1]) >= _EXACT_FLOATS)):
        raise UserError(
            f"{column} is {text}, a long id that was saved as a number and lost its last digits. "
            "Save the table again with its ids as text."
        )
    return whole[1] if whole else text


class Table(Format):
    name = "table"

    @cached_property
    def _required(self) -> list[str]:
        return [self.settings.id_column, self.settings.parent_column, self.settings.text_column]

    @cached_property
    def _optional(self) -> dict[str, str]:
        fields = ("thread_column", "author_column", "created_column", "title_column")
        return {field: getattr(self.settings, field) for field in fields}

    @cached_property
    def _expected(self) -> list[str]:
        """An optional column that a flag names must be there, or a slip would pass unseen."""
        fields = type(self.settings).model_fields
        return self._required + [
            name for field, name in self._optional.items() if name != fields[field].default
        ]

    def recognises(self, item: Item) -> bool:
        return set(map(_key, item)) >= set(map(_key, self._expected))

    def layouts(self) -> list[tuple[list[str], list[str]]]:
        return [(self._expected, [*self._optional.values(), "subreddit"])]

    def subreddit(self, message: Item) -> object:
        return next((value for name, value in message.items() if _key(name) == "subreddit"), None)

    def record(self, message: Item) -> Record:
        row = {_key(name): value for name, value in message.items()}
        id_column, parent_column, text_column = self._required
        thread, author, created, title = (row.get(_key(name)) for name in self._optional.values())
        if not (name := _id(row.get(_key(id_column)), id_column)):
            raise Malformed(f"no {id_column}")
        return Record(
            name,
            _id(thread, self.settings.thread_column, name) or None,
            _id(row.get(_key(parent_column)), parent_column, name) or None,
            None,
            as_text(author).strip() or None,
            seconds(created, self.settings.date_format),
            as_text(title),
            as_text(row.get(_key(text_column))),
        )

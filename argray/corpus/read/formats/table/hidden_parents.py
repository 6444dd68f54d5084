"""Finding a field of unknown name whose values are the ids of other messages."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from argray.corpus.ancestry import in_cycles, is_placeholder
from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Item
from argray.corpus.read.formats.table.fields import LIKE_A_PARENT, Row

_COUNTS_SOMETHING = re.compile(
    r"count|num|total|like|vote|score|view|depth|level|rank|page|index|position|order|rating|unnamed|^n?$"
    r"|user|author|forum|categor|next|child|^(?:replies|comments|kids)"
)
_LONG_ID = 6
"""An id of so many characters is never matched by chance."""


def _scalars(
    value: Any, nested: Collection[int], path: str = "", depth: int = 0
) -> Iterator[tuple[str, str]]:
    """Yield each single value in a message with its path. Of a list, only the first item counts.

    `nested` has the `id()` of every object that is a message itself.
    """
    if isinstance(value, dict) and depth < 4 and not (depth and id(value) in nested):
        for key, inner in value.items():
            yield from _scalars(inner, nested, f"{path}.{key}" if depth else key, depth + 1)
    elif isinstance(value, list) and value and depth < 4:
        yield from _scalars(value[0], nested, f"{path}[0]", depth + 1)
    elif type(value) in (str, int, float) and (cell := str(value).strip().removesuffix(".0")):
        yield path, cell


def find_parent_field(messages: Sequence[Item], rows: Sequence[Row], taken: Collection[str]) -> str | None:
    """Find the field that most often names another message of the same thread. `taken` are other fields.

    Small numbers may be ids by chance, so most of them must be, with no cycle and with some message on top.
    """
    ids = [(str(row.get("thread")), str(row.get("id")).strip()) for row in rows]
    known, columns = set(ids), defaultdict[str, dict[tuple[str, str], tuple[str, str]]](dict)
    nested = set(map(id, messages))
    for own, message in zip(ids, messages, strict=True):
        for path, cell in _scalars(message, nested):
            if path not in taken and not is_placeholder(cell):
                columns[path][own] = own[0], cell
    found = {}
    for path, parents in columns.items():
        links = {
            str(own): str(parent) for own, parent in parents.items() if parent in known and parent != own
        }
        is_long = all(len(cell) >= _LONG_ID for _, cell in parents.values())
        is_tree = len(parents) < len(known) and not in_cycles(links)
        is_named = LIKE_A_PARENT.search(key := column_key(path)) and not re.search("user|author|account", key)
        is_likely = is_tree and (is_long or 2 * len(links) > len(parents))
        if is_named or (is_likely and not _COUNTS_SOMETHING.search(key)):
            found[path] = len(links)
    return max((path for path in found if found[path]), key=found.__getitem__, default=None)

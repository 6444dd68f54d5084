"""Whether two rows with one id are copies of a message, perhaps edited, or different messages."""

import re
from collections.abc import Iterable

from argray.corpus.messages import Message
from argray.corpus.records import Record
from argray.corpus.text.removals import gone

_WORD = re.compile(r"\w+")
_REDDITS = re.compile(r"t[13]_\w+")
_SHARED_WORDS = 0.9

Pair = tuple[Record | Message, Record]


def has_doubtful_id(record: Record) -> bool:
    """Reddit never gives an id twice, where a table may."""
    return record.order is not None and not _REDDITS.fullmatch(record.id)


def differ(one: Record | Message, other: Record) -> bool:
    """An edit mostly adds to a text. A text that is gone could have been any."""
    if one.text == other.text or gone(one.text) or gone(other.text):
        return False
    texts = (f"{each.title} {each.text}".casefold() for each in (one, other))
    fewer, more = sorted((set(_WORD.findall(text)) for text in texts), key=len)
    return len(fewer & more) < _SHARED_WORDS * len(fewer)


def _surely_different(one: Record | Message, other: Record) -> bool:
    """Whether their authors or parents differ, or with no parents their titles."""
    if isinstance(one, Message):
        return False
    authors = {one.author, other.author} - {None, "[deleted]"}
    parents, titles = {one.parent_id, other.parent_id} - {None}, {one.title, other.title} - {""}
    return len(authors) > 1 or len(parents) > 1 or (not parents and len(titles) > 1)


def are_different_messages(pairs: Iterable[Pair]) -> bool:
    """Whether rows with the same ids are not just copies.

    One text that differs may have been rewritten, but not most of them.
    """
    same_id = [(one, other) for one, other in pairs if one.id == other.id]
    differing = [pair for pair in same_id if differ(*pair)]
    return any(_surely_different(*pair) for pair in differing) or 1 < len(differing) > len(same_id) / 2

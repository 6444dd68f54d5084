"""Whether two rows with one id are copies of a message, perhaps edited, or different messages."""

import re
from collections.abc import Iterable

from argray.corpus.records import Record
from argray.corpus.text.removals import gone

_WORD = re.compile(r"\w+")
_REDDITS = re.compile(r"t[13]_\w+")
_SHARED_WORDS = 0.9


def has_doubtful_id(record: Record) -> bool:
    """Whether another message may have this record's id, as in a table and never on Reddit."""
    return record.order is not None and not _REDDITS.fullmatch(record.id)


def differ(one: Record, other: Record) -> bool:
    """Whether two texts differ by more than an edit, which mostly adds. A deleted text differs from none."""
    if one.text == other.text or gone(one.text) or gone(other.text):
        return False
    texts = (f"{record.title} {record.text}".casefold() for record in (one, other))
    fewer, more = sorted((set(_WORD.findall(text)) for text in texts), key=len)
    return len(fewer & more) < _SHARED_WORDS * len(fewer)


def have_two_authors(one: Record, other: Record) -> bool:
    return len({author.casefold() for author in (one.author, other.author) if author} - {"[deleted]"}) > 1


def surely_different(one: Record, other: Record) -> bool:
    """Whether two rows are surely two messages: two of text, author and parent differ, or their titles do."""
    if gone(one.text) or gone(other.text):
        return False
    parents, titles = {one.parent_id, other.parent_id} - {None}, {one.title, other.title} - {""}
    changes = (one.text.split() != other.text.split(), have_two_authors(one, other), len(parents) > 1)
    return sum(changes) > 1 or (not parents and len(titles) > 1 and differ(one, other))


def are_different_messages(pairs: Iterable[tuple[Record, Record]]) -> bool:
    """Whether rows with the same ids are not just copies.

    One text that differs may have been rewritten, but not most of them.
    """
    same_id = [(one, other) for one, other in pairs if one.id == other.id]
    differing = sum(differ(*pair) for pair in same_id)
    return any(surely_different(*pair) for pair in same_id) or 1 < differing > len(same_id) / 2

"""Which message opens a thread, and which one a reply hangs from where its file does not say."""

import re
from collections.abc import Iterator, Sequence

from argray.corpus.ancestry import is_placeholder
from argray.corpus.copies import (
    are_different_messages,
    differ,
    has_doubtful_id,
    have_two_authors,
    surely_different,
)
from argray.corpus.privacy import Pseudonyms
from argray.corpus.records import Record
from argray.errors import UserError
from argray.files import digest_value

_NUMBERED = re.compile(r"(.*?)(\d{1,18})")


class IdClash(UserError):
    """One id stands for two messages."""


def in_order(records: Sequence[Record]) -> list[Record]:
    """Sort records oldest first: by time, else by the numbers in their ids, else as their files have them."""
    timed = all(record.created is not None for record in records)
    if timed and all(record.order is None for record in records):
        return sorted(records, key=lambda record: (record.kind != "post", record.created, record.id))
    numbered = [_NUMBERED.fullmatch(record.id) for record in records if record.kind != "post"]
    numbers = {}
    if all(numbered) and len({match[1] for match in numbered if match}) == 1:
        numbers = {match[0]: int(match[2]) for match in numbered if match}
    return sorted(
        records,
        key=lambda record: (
            record.kind != "post",
            timed and record.created,
            numbers.get(record.id, 0),
            record.order or 0,
            record.id,
        ),
    )


def _unscoped(record: Record) -> Record:
    """Take the file's prefix off a record's id and its parent's."""
    parent = record.parent_id and record.parent_id.removeprefix(record.scope)
    return record._replace(id=record.id.removeprefix(record.scope), parent_id=parent)


def _clash(record: Record, cause: str) -> IdClash:
    """Return the error for one id that stands for different messages in a thread."""
    return IdClash(
        f"the id {record.id} stands for different messages in the thread {record.thread_id}: {cause}"
    )


def _posts_apart(records: list[Record]) -> list[Record]:
    """Rename a post whose id one of its comments has, as when both tables count from 1."""
    posts = {record.id: record for record in records if record.kind == "post"}
    twins = [record for record in records if record.kind != "post" and record.id in posts]
    if not (
        twins := [
            record for record in twins if record.parent_id or differ(posts[record.id], record) or record.kind
        ]
    ):
        return records
    twin, parents = twins[0], [record.parent_id for record in records if record.kind != "post"]
    if all(parent and not is_placeholder(parent) for parent in parents):
        raise _clash(
            twin,
            "a post and a comment, so a reply to it could be to either. Leave the parent empty on "
            "replies to a post, or give posts and comments different ids.",
        )
    return [
        record._replace(id=f"post-{record.id}") if record.kind == "post" else record for record in records
    ]


def _namesakes(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """Pair each row with the first one that has its id."""
    firsts: dict[str, Record] = {}
    for record in records:
        if (first := firsts.setdefault(record.id, record)) is not record:
            yield first, record


def _check_ids(records: Sequence[Record], pseudonyms: Pseudonyms) -> None:
    """Refuse a thread in which rows with the same id are different messages."""

    def comparable(record: Record, other: Record) -> Record:
        hide = record.author and other.hidden and not record.hidden
        return record._replace(author=pseudonyms(str(record.author))) if hide else record

    pairs = [
        (comparable(one, other), comparable(other, one))
        for one, other in _namesakes(records)
        if has_doubtful_id(one) or has_doubtful_id(other)
    ]
    if are_different_messages(pairs):
        one, other = next(pair for pair in pairs if differ(*pair) or surely_different(*pair))
        raise _clash(
            other,
            f"{one.text[:40]!r} and {other.text[:40]!r}. Where ids count from 1 in each thread, "
            "name the threads' column with --thread-column. Otherwise give each message an id of its own.",
        )


def _opening(records: list[Record], ids: set[str]) -> str | None:
    """Find the id of the opening post among records that are in order."""
    if post := next((record for record in records if record.kind == "post"), None):
        return post.id
    unsaid = [record for record in records if record.kind is None]
    tops = [record for record in unsaid if record.parent_id is None]
    named = [record for record in tops or unsaid if record.id == record.thread_id]
    if not tops:  # its parent is itself, or a placeholder of the forum's own
        return next(
            (record.id for record in named if record.parent_id == record.id or record.parent_id not in ids),
            None,
        )
    if named and (not named[0].id.isdigit() or named[0] is min(tops, key=lambda record: record.order or 0)):
        return named[0].id
    titled = {record.id for record in tops if record.title}
    return titled.pop() if len(titled) == 1 else tops[0].id


def _mails_apart(records: list[Record]) -> list[Record]:
    """Give an id of its own to the later of two people's mails that have one Message-ID."""
    renamed = {
        other: other._replace(id=f"{other.id}-{digest_value([other.created, other.text])[:6]}")
        for one, other in _namesakes(records)
        if other.order is None and one.hidden == other.hidden
        if have_two_authors(one, other) and differ(one, other)
    }
    return [renamed.get(record, record) for record in records] if renamed else records


def arranged(records: list[Record], pseudonyms: Pseudonyms) -> list[Record]:
    """Give each of a thread's records its kind. A reply that has no parent gets the opening post."""
    if all(record.is_placed for record in records):
        return records
    records = _posts_apart([_unscoped(record) if record.scope else record for record in records])
    _check_ids(records, pseudonyms)
    ids = {record.id for record in records}

    def has_no_parent(record: Record) -> bool:
        parent = record.parent_id
        return bool(parent) and parent not in ids and record.quotes is None and is_placeholder(str(parent))

    records = in_order(
        [record._replace(parent_id=None) if has_no_parent(record) else record for record in records]
    )
    records = _mails_apart(records)
    opening = _opening(records, ids)
    found = []
    for record in records:
        parent, source = record.parent_id, record.parent_source
        if record.id == opening and not record.kind:
            record = record._replace(kind="post", parent_id=parent if parent in ids else None)
        elif record.kind != "post" and record.quotes is None:
            if parent is None and record.finds_parent:
                # A table of comments names its post, which may come with a later input.
                parent, source = opening or (record.kind and record.thread_id), "opening_post"
            elif opening and parent == record.thread_id and parent not in ids:
                parent = opening
            record = record._replace(
                kind="comment", parent_id=parent, parent_source=source if parent else None
            )
        found.append(record)
    return found

"""A thread's records to its messages: what is dropped and why, and one copy of each."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta

from argray.corpus.ancestry import NO_PARENT
from argray.corpus.messages import Kind, Message
from argray.corpus.privacy import mask_mentions, pseudonym
from argray.corpus.records import Record
from argray.corpus.settings import CleanSettings
from argray.corpus.tally import Tally
from argray.corpus.text.markdown import clean, clean_title

LONGEST_MESSAGE = 200_000
"""Characters: five times what Reddit allows."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_GONE = re.compile(r"\s*\\?\[ ?(deleted|removed)(?: by (?:user|reddit|moderator))? ?\\?\]\s*", re.IGNORECASE)
_NO_AUTHOR = ("[deleted]", "[unknown]")
_SIGNATURE = "I am a bot, and this action was performed automatically."
_FOOTER_START = re.compile(r"Hello, users of CMV!|This is a footnote from (?:the CMV|your) moderators")
_FOOTER_END = "Happy CMVing!"
_LONGEST_FOOTER = 2000


def _without_footer(text: str) -> str:
    """Cut ChangeMyView's footer, and keep an edit that was added below it."""
    if not (footer := _FOOTER_START.search(text)):
        return text
    last = text.find(_FOOTER_END, footer.end(), footer.end() + _LONGEST_FOOTER)
    below = text[last:].partition("\n")[2] if last >= 0 else text[footer.end() :].partition("\n\n")[2]
    above = text[: footer.start()].rstrip("*_ ").removesuffix("&gt;").removesuffix(">")
    return f"{above}\n\n{below}"


def _is_bot(record: Record, bots: Collection[str]) -> bool:
    if record.author is None:  # where names were taken out, AutoModerator still signs
        return "automoderator" in bots and _SIGNATURE in record.text[-400:]
    return record.author.casefold() in bots


def to_message(record: Record, kind: Kind, settings: CleanSettings) -> Message | str:
    """The message, or the reason why it is dropped."""
    thread = record.thread_id or record.id
    created = None if record.created is None else _EPOCH + timedelta(seconds=record.created)
    if record.quotes is not None:
        words = record.title, record.text, record.quotes
        return Message(record.id, thread, record.parent_id, kind, record.author, created, *words)
    if len(record.text) + len(record.title) > LONGEST_MESSAGE:
        return "too_long"
    if _is_bot(record, settings.bots):
        return "bot"
    gone = _GONE.fullmatch(record.text)
    body = "" if gone else _without_footer(record.text) if kind == "post" else record.text
    title = clean_title(record.title) if kind == "post" and not _GONE.fullmatch(record.title) else ""
    text, quotes = clean(body, title)
    if not text:
        return gone[1].lower() if gone else "empty"
    author = None if record.author in _NO_AUTHOR else record.author
    if author is not None and not settings.keep_authors:
        author = pseudonym(author, settings.salt)
    message = Message(record.id, thread, record.parent_id, kind, author, created, title, text, quotes)
    return mask_mentions(message, settings.salt) if settings.mask_mentions else message


def _placed(record: Record, ids: Collection[str]) -> tuple[Record, Kind]:
    """A table does not say what is a post: it is a thread's root."""
    if record.kind:
        return record, record.kind
    if record.parent_id and record.parent_id not in ids and record.parent_id.casefold() in NO_PARENT:
        record = record._replace(parent_id=None)
    root = record.parent_id is None and (record.id == record.thread_id or record.thread_id not in ids)
    return record, "post" if root or record.id == record.parent_id == record.thread_id else "comment"


def clean_thread(
    records: Iterable[Record], earlier: Collection[str], settings: CleanSettings, tally: Tally
) -> list[Message]:
    """One thread's new messages, by id. `earlier` has the ids that it already holds."""
    copies: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        copies[record.id].append(record)
    ids = copies.keys() | earlier
    messages = []
    for name in sorted(copies):
        outcomes = [to_message(*_placed(record, ids), settings) for record in copies[name]]
        tally.dropped.update(outcome for outcome in outcomes if isinstance(outcome, str))
        found = [outcome for outcome in outcomes if isinstance(outcome, Message)]
        if len(found) > 1:  # the fullest copy, whatever the order of the files
            found.sort(key=lambda message: (len(message.text), bool(message.author), repr(message)))
            tally.noted["differing_duplicates"] += any(each.text != found[-1].text for each in found)
        if found and name not in earlier:
            messages.append(found.pop())
        tally.dropped["duplicate"] += len(found)
    tally.kept += len(messages)
    return messages

"""A thread's records to its messages: what is dropped and why, and one copy of each."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from argray.corpus.copies import differ, has_doubtful_id
from argray.corpus.deltas import deltas_won
from argray.corpus.mail_threads import contexts
from argray.corpus.masking.tags import with_plain_mentions
from argray.corpus.masking.thread import hide_names
from argray.corpus.messages import LONGEST_MESSAGE, Message
from argray.corpus.parents import arranged, in_order
from argray.corpus.privacy import Pseudonyms
from argray.corpus.records import NO_AUTHOR, Record
from argray.corpus.settings import CleanSettings
from argray.corpus.tally import Tally
from argray.corpus.text.markups import own_words, title_words
from argray.corpus.text.markups.letter import NO_CONTEXT, Context
from argray.corpus.text.pasted import without_pasted
from argray.corpus.text.quote_sources import QuoteSources
from argray.corpus.text.removals import gone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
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
    author = record.author.casefold()  # a subreddit's removal notices come from NAME-ModTeam
    return author in bots or (author.endswith("-modteam") and "automoderator" in bots)


def to_message(
    record: Record,
    settings: CleanSettings,
    noted: Counter[str] | None = None,
    masks: bool = False,
    context: Context = NO_CONTEXT,
) -> Message | str:
    """Clean a record, or say why it is dropped. If the run `masks`, a user's tag becomes `@name`."""
    kind, title, text, quotes = record.kind or "comment", record.title, record.text, record.quotes
    if record.withheld:
        return record.withheld
    if quotes is None:
        if len(text) + len(title) > LONGEST_MESSAGE:
            return "too_long"
        if _is_bot(record, settings.bots):
            return "bot"
        reason = gone(text)
        body = "" if reason else _without_footer(text) if kind == "post" else text
        title = title_words(title, record.markup) if kind == "post" and not gone(title) else ""
        body, on_reddit = with_plain_mentions(body) if masks else body, record.id.startswith(("t1_", "t3_"))
        text, quotes = own_words(body, record.markup, title, noted, context, on_reddit)
        if not text:
            return reason or "empty"
    return Message(
        record.id,
        record.thread_id or record.id,
        record.parent_id,
        kind,
        None if record.author in NO_AUTHOR else record.author,
        None if record.created is None else _EPOCH + timedelta(0, record.created),
        title,
        text,
        quotes,
        record.community,
        record.score,
        record.deltas,
        record.parent_source or ("given" if record.parent_id else None),
        record.kept,
    )


def _completeness(copy: tuple[Message, Record]) -> tuple[int, bool, bool, str]:
    """Rank the copies of a message. One that is embedded in a reply may lack its author and score."""
    message = copy[0]
    return len(message.text), bool(message.author), message.score is not None, repr(message)


def _cleaned_copies(
    copies: list[Record], settings: CleanSettings, tally: Tally, masks: bool, mails: dict[Record, Context]
) -> list[tuple[Message, Record]]:
    """Clean the records that have one id. The copy to keep is last, whatever the order of the files."""
    found = []
    for record in copies:
        context = mails.get(record, NO_CONTEXT) if mails else NO_CONTEXT
        if isinstance(outcome := to_message(record, settings, tally.noted, masks, context), str):
            tally.dropped[outcome] += 1
        else:
            found.append((outcome, record))
    if len(found) > 1:
        found.sort(key=_completeness)
        tally.noted["differing_duplicates"] += any(message.text != found[-1][0].text for message, _ in found)
        if has_doubtful_id(kept := found[-1][1]) and any(differ(copy, kept) for _, copy in found):
            tally.warn(
                f"the id {kept.id} has different texts in the thread {kept.thread_id}, and only the longest "
                "is kept. If they are different messages, give each an id of its own."
            )
    return found


def _place_quotes(messages: dict[str, Message], records: list[Record]) -> None:
    """Take pasted words for quotes, and find whose each quote is. What argray had cleaned stays as it is."""
    fresh = [record.id for record in records if record.quotes is None]
    as_written = dict(messages)
    for name in fresh:
        if (parent := as_written.get(messages[name].parent_id or "")) and parent.id != name:
            messages[name] = without_pasted(messages[name], parent)
    if quoting := [name for name in fresh if messages[name].quotes]:
        sources = QuoteSources([messages[record.id] for record in in_order(records)])
        messages |= {name: sources.resolved(messages[name]) for name in quoting}


def clean_thread(
    records: list[Record],
    settings: CleanSettings,
    pseudonyms: Pseudonyms,
    tally: Tally,
    left_out: Callable[[Record], str | None],
) -> list[Message]:
    """Turn all of one thread's records into its messages, by id.

    `left_out` gives a filter's reason to drop a record. Such a record still has its place in the thread, so
    that no reply is taken for the post.
    """
    records = arranged(records, pseudonyms)
    copies: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        copies[record.id].append(record)
    if (size := max(record.thread_size or 0 for record in records)) > len(copies):
        tally.noted["missing_posts"] += size - len(copies)
    messages, chosen, unwanted, mails = {}, [], set(), contexts(records)
    for name in sorted(copies):
        reasons = [left_out(record) for record in copies[name]]
        wanted = [record for record, reason in zip(copies[name], reasons, strict=True) if not reason]
        if any(reasons):
            tally.dropped.update(filter(None, reasons))
        if not wanted:
            unwanted.add(name)
        counts = tally if wanted else Tally()
        if found := _cleaned_copies(wanted or copies[name], settings, counts, pseudonyms.masks_texts, mails):
            messages[name], record = found.pop()
            chosen.append(record)
            counts.dropped["duplicate"] += len(found)
    _place_quotes(messages, chosen)
    for winner, count in deltas_won(records).items():
        if winner is None:
            tally.noted["unplaced_deltas"] += count
        elif winner in messages:
            messages[winner] = replace(messages[winner], deltas=max(count, messages[winner].deltas or 0))
    kept = [message for name, message in messages.items() if name not in unwanted]
    tally.kept += len(kept)
    return kept if pseudonyms.privacy.keep_authors else hide_names(kept, records, pseudonyms)

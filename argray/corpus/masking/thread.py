"""Replaces the names in a thread's messages with pseudonyms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import orjson

from argray.corpus.masking.columns import holds_names
from argray.corpus.masking.letters import contacts_in_mail
from argray.corpus.masking.mentions import Mention, may_mention, mentions
from argray.corpus.masking.names import Evidence
from argray.corpus.masking.people import people_of
from argray.corpus.masking.words import folded, is_given_name, is_ordinary
from argray.corpus.messages import Message, Quote
from argray.corpus.privacy import Pseudonyms
from argray.corpus.records import Record

_PROFILE_COMMUNITY = re.compile(r"(?:/?r/)?/?u[_/]([\w-]+)")
_DEEPEST_CELL = 20


def _apart(found: Iterable[Mention]) -> list[Mention]:
    """Sort mentions, and merge those that overlap into one that names whom the first or longest does."""
    apart: list[Mention] = []
    for mention in sorted(
        found, key=lambda mention: (mention.start, -mention.end, mention.mark, mention.name)
    ):
        if not apart or mention.start >= apart[-1].end:
            apart.append(mention)
        elif mention.end > apart[-1].end:
            apart[-1] = mention._replace(start=apart[-1].start, mark=apart[-1].mark)
    return apart


class Masker:
    def __init__(
        self, messages: Sequence[Message], records: Sequence[Record], pseudonyms: Pseudonyms
    ) -> None:
        self.pseudonyms, self.names = pseudonyms, people_of(records)
        self.texts = {message.id: message.text for message in messages}
        self.channels = {alias for record in records if record.kind == "post" for alias in record.aliases}
        self.communities = {
            name: self._community(name) for name in {message.community for message in messages}
        }
        self.marked: dict[str, list[Mention]] = {}
        self.found: dict[str, list[Mention]] = {}
        self.in_mail = any(record.markup == "email" for record in records)
        quoted = (quote.text for message in messages for quote in message.quotes)
        for text in filter(may_mention, chain(self.texts.values(), quoted)):
            if found := [mention for mention in mentions(text) if not self._is_code(text, mention)]:
                self.marked[text] = found
                self._learn(text, found)
        self.has_work = pseudonyms.masks_texts and bool(self.names or self.marked or self.in_mail)

    def _is_code(self, text: str, mention: Mention) -> bool:
        """Tell whether an `@` in a mail belongs to a program, as in `@echo` or `x[1]@slot`."""
        if not self.in_mail or text[mention.start] != "@" or self.names.owner(mention.name):
            return False
        is_word = mention.name.islower() and is_ordinary(mention.name) and not is_given_name(mention.name)
        return is_word or text.endswith(("]", ")"), 0, mention.start)

    def _learn(self, text: str, found: list[Mention]) -> None:
        """Add the mentioned names to the known ones, since they may stand without their mark elsewhere."""
        for mention in found:
            is_mention = text.startswith("@", mention.start) or text.endswith(("u/", "U/"), 0, mention.start)
            if is_mention and not is_ordinary(folded(mention.name)):
                self.names.add(mention.name, mention.name, Evidence.TEXT)

    def mentions_in(self, text: str) -> list[Mention]:
        """Return the parts to replace in one of the thread's texts or quotes, in order."""
        if not self.has_work:
            return []
        if (found := self.found.get(text)) is None:
            found = self.names.used_in(text)
            if text in self.marked:
                found += self.marked[text]
            if self.in_mail:
                found += contacts_in_mail(text)
            self.found[text] = found = found and _apart(found)
        return found

    def _pseudonym(self, name: str) -> str:
        return self.pseudonyms(self.names.owner(name) or name)

    def _replaced(self, text: str, found: Sequence[Mention], end: int | None = None) -> str:
        """Return the text up to `end`, with a pseudonym for each mention."""
        pieces, done = list[str](), 0
        for mention in found:
            if end is None or mention.start < end:
                pieces += text[done : mention.start], mention.mark, self._pseudonym(mention.name)
                done = mention.end
        return "".join([*pieces, text[done:end]])

    def _quoted(self, quote: Quote) -> str:
        """Mask a quote as its source is masked, where the surrounding words tell a name from a word."""
        found, source = self.mentions_in(quote.text), self.texts.get(quote.of or "", "")
        if (theirs := self.mentions_in(source)) and (at := source.find(quote.text)) >= 0:
            length = len(quote.text)
            inside = (mention for mention in theirs if at < mention.end and mention.start < at + length)
            found = _apart(
                [
                    *found,
                    *(m._replace(start=max(0, m.start - at), end=min(length, m.end - at)) for m in inside),
                ]
            )
        return self._replaced(quote.text, found)

    def _quotes(self, message: Message, found: Sequence[Mention]) -> Iterable[Quote]:
        """Yield a message's quotes masked, with their offsets moved to fit its masked text."""
        shift, passed = 0, 0
        for quote in message.quotes:
            while passed < len(found) and (mention := found[passed]).start < quote.before:
                shift += len(mention.mark + self._pseudonym(mention.name)) - (mention.end - mention.start)
                passed += 1
            yield Quote(self._quoted(quote), quote.before + shift, quote.of)

    def _community(self, name: str | None) -> str | None:
        """Replace the name in a community that is a user's profile or channel by a pseudonym."""
        if profile := name and _PROFILE_COMMUNITY.fullmatch(name):
            return profile.string[: profile.start(1)] + self._pseudonym(profile[1])
        return self._pseudonym(name) if name and name in self.channels else name

    def _value(self, column: str, value: Any, depth: int = 0) -> Any:
        """Replace the names in a kept cell, or in a part of the JSON that it holds."""
        if depth > _DEEPEST_CELL:
            return None
        if isinstance(value, dict):
            paths = {key: f"{column}.{key}" if key in ("id", "name", "url") else key for key in value}
            return {self._value("", key): self._value(paths[key], value[key], depth + 1) for key in value}
        if isinstance(value, list):
            return [self._value(column, inner, depth + 1) for inner in value]
        if type(value) in (str, int) and holds_names(column, str(value)):
            return self._pseudonym(str(value).removesuffix(".0"))
        if not isinstance(value, str):
            return value
        if not is_ordinary(folded(value)) and self.names.owner(value, Evidence.PROFILE):
            return self._pseudonym(value)
        if _PROFILE_COMMUNITY.fullmatch(value):
            return self._community(value)
        return self._replaced(value, _apart([*mentions(value), *self.names.used_in(value)]))

    def _cell(self, column: str, cell: str) -> str:
        """Replace the names in one cell of a `--keep` column, which may hold JSON."""
        try:
            value = orjson.loads(cell) if cell[0] in "[{" else cell
        except orjson.JSONDecodeError:  # such as a list that pandas wrote
            return self._pseudonym(cell) if holds_names(column, cell[1:]) else self._value("", cell)
        masked = self._value(column, value)
        return (
            masked if isinstance(masked, str) else cell if masked == value else orjson.dumps(masked).decode()
        )

    def masked(self, message: Message) -> Message:
        """Return the message with its author and every name in it replaced by pseudonyms."""
        changes: dict[str, Any] = {}
        if message.author:
            changes["author"] = self.pseudonyms(message.author)
        if found := self.mentions_in(message.text):
            changes["text"] = self._replaced(message.text, found)
            changes["title"] = self._replaced(message.text, found, len(message.title))
        if message.quotes and (quotes := tuple(self._quotes(message, found))) != message.quotes:
            changes["quotes"] = quotes
        if (community := self.communities[message.community]) != message.community:
            changes["community"] = community
        if message.kept:
            changes["kept"] = tuple((column, self._cell(column, cell)) for column, cell in message.kept)
        return replace(message, **changes) if changes else message


def hide_names(
    messages: Sequence[Message], records: Sequence[Record], pseudonyms: Pseudonyms
) -> list[Message]:
    """Hide the names in one thread's messages. `records` are all of its rows, the dropped ones too.

    A message whose record is `hidden` came from a folder that argray wrote, and has its pseudonyms already.
    """
    done = {record.id for record in records if record.hidden}
    masker = Masker([message for message in messages if message.id not in done], records, pseudonyms)
    return [message if message.id in done else masker.masked(message) for message in messages]

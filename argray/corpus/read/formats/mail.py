"""A mailing list, whose replies name their parents in their headers."""

import re
from datetime import datetime
from email.utils import parseaddr, parsedate_to_datetime

from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.formats.table.ids import made_id
from argray.corpus.read.mail_files import BODY, IS_HTML
from argray.corpus.records import Record

_MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_HIDDEN_AT = re.compile(r"^(\S+) at (\S+)")
"""Mailman's archives write `ann at example.org (Ann)`."""


def _ids(header: str) -> list[str]:
    return _MESSAGE_ID.findall(header) or [f"<{name}>" for name in header.split()[:1] if "@" in name]


def _real_names(sender: str, parsed: str) -> tuple[str, ...]:
    """The sender's names. `parseaddr` loses those that have a bare comma, as a decoded `Müller, Hans` has."""
    written = sender.partition("<")[0] if "<" in sender else sender.partition("(")[2]
    names = (re.split(r" via | \(", name)[0].strip(" \"')") for name in (parsed, written))
    return tuple(sorted(set(names) - {""}))


def _created(header: str) -> datetime | None:
    try:
        return parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None


class Mail(Format):
    name = "mbox"
    usual_markup = "email"

    def subreddit(self, message: Item) -> object:
        return parseaddr(message.get("list-id", ""))[1] or None

    def record(self, message: Item) -> Record:
        def header(name: str) -> str:
            return message.get(name, "")

        own = _ids(header("message-id")) or [made_id(header("from"), header("date"), message[BODY])]
        parents = _ids(header("in-reply-to")) or _ids(header("references"))[::-1]
        name, address = parseaddr(_HIDDEN_AT.sub(r"\1@\2", header("from")))
        return Record(
            own[0],
            None,
            parents[0] if parents else None,
            None,
            address.casefold() or header("from") or None,
            self.created(_created(header("date"))),
            header("subject"),
            message[BODY],
            community=str(self.subreddit(message) or "") or None,
            kept=self.kept(message),
            markup="html" if message[IS_HTML] and not self.settings.markup else self.markup,
            aliases=_real_names(header("from"), name),
        )

"""Makes records of a mailing list's mails, whose headers name their authors and ancestors."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from email.utils import parseaddr, parsedate_to_datetime
from itertools import takewhile

from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.formats.table.ids import made_id
from argray.corpus.read.mail_files import BODY
from argray.corpus.records import Record
from argray.corpus.text.markups.letter import CONTACT, LONGEST_SIGNATURE, RULE, parse_letter

_MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_BRACKETED = re.compile(r"(?P<name>.*)<(?P<address>[^<>]+)>.*")
_COMMENTED = re.compile(r"(?P<address>[^()]+?(?:\(\w+\)[^()]+?)*) \((?P<name>.*)\)")
_BARE = re.compile(r"(?P<name>.* |)(?P<address>\S+@\S+)")
_SPELT_DOT = re.compile(r" ?[\[({]dot[\])}] ?| dot |_dot_")
_SPELT_AT = re.compile(r" ?[\[({]at[\])}] ?|_at_|%40| \S{1,12} (?:\S{4} )?")
"""Matches `[at]`, or the word or two that an archive puts for `@` in its own language."""
_LONGEST_SENDER = 400


def _ids(header: str) -> list[str]:
    return _MESSAGE_ID.findall(header) or [f"<{name}>" for name in header.split() if "@" in name]


def _sender(header: str) -> tuple[str, str]:
    """Split a header into a name and an address. `parseaddr` fails on `Müller, Hans` and `ann at x.org`."""
    header = header[:_LONGEST_SENDER]
    found = _BRACKETED.fullmatch(header) or _COMMENTED.fullmatch(header) or _BARE.fullmatch(header)
    name, address = found.group("name", "address") if found else ("", header)
    address = _SPELT_DOT.sub(".", address.strip().casefold())
    if " " in address or "@" not in address:
        address = _SPELT_AT.sub("@", address, 1) if re.search(r"[.@]\S+$", address) else address
    return name.replace("\\", "").strip(" \"'"), address


def _author(message: Item) -> tuple[str, str]:
    """Return the writer's name and address. The name stands in for an address that the list has replaced."""
    name, address = _sender(message.get("from", ""))
    name, *via = (piece.strip(" \"'(") for piece in re.split(r"[ (]via ", name))
    if name and (via or f":{address}>" in message.get("list-post", "").casefold()):
        others = (_sender(message.get(key, "")) for key in ("x-original-from", "reply-to", "cc"))
        address = next((own for shown, own in others if shown == name and own != address), name.casefold())
    return name.partition(" (")[0], address


def _created(header: str) -> datetime | None:
    try:
        return parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None


def _pattern(line: str) -> str:
    """Return a line without its numbers and its links' paths, which a footer may vary from mail to mail."""
    return re.sub(r"\s|\d|(?<=\w)/\S+", "", line)


class Mail(Format):
    name = "mbox"
    usual_markup = "email"
    footer: frozenset[str] = frozenset()
    """Holds the patterns of the lines with which most of the file's mails end."""

    def study(self, sample: Sequence[Item]) -> None:
        """Find the footer that the list adds to its mails, from a sample of them."""
        counts: Counter[str] = Counter()
        for message in sample:
            lines = parse_letter(message[BODY][-20_000:])
            unquoted = [line.text for line in lines if line.text and not line.depth]
            counts.update(set(map(_pattern, unquoted[-LONGEST_SIGNATURE:])))
        self.footer = frozenset(line for line, count in counts.items() if count > max(1, len(sample) / 2))

    def _with_marked_footer(self, body: str) -> str:
        """Put a signature's mark above the list's footer, so that the markup cuts and counts it."""
        lines = body.split("\n")
        shared = takewhile(lambda line: not line.strip() or _pattern(line) in self.footer, reversed(lines))
        top, start = len(lines) - len(list(shared)), len(lines)
        for row in reversed(range(top, len(lines))):
            # A paragraph that most mails end with may be a vote, unless it has a rule or an address.
            is_footer = (
                top
                and (row == top or not lines[row].strip())
                and CONTACT.search(" ".join(lines[row:start][:30]))
            )
            start = row if is_footer or RULE.fullmatch(lines[row].strip()) else start
        return "\n".join([*lines[:start], "-- ", *lines[start:]]) if start < len(lines) else body

    def subreddit(self, message: Item) -> object:
        """Return the id of the mailing list, which serves as the mail's community."""
        return parseaddr(message.get("list-id", ""))[1] or None

    def record(self, message: Item) -> Record:
        def header(name: str) -> str:
            return message.get(name, "")

        own = _ids(header("message-id")) or [made_id(header("from"), header("date"), message[BODY])]
        # An older form names the parent's sender first: `Message from Ann <address> of DATE <id>`.
        answered = _ids(header("in-reply-to"))[:: 1 if header("in-reply-to").startswith("<") else -1]
        ancestors = [name for name in (*answered, *_ids(header("references"))[::-1]) if name != own[0]]
        name, address = _author(message)
        return Record(
            own[0],
            None,
            ancestors[0] if ancestors else None,
            None,
            address or None,
            self.created(_created(header("date"))),
            header("subject"),
            self._with_marked_footer(message[BODY]) if self.markup == "email" else message[BODY],
            community=str(self.subreddit(message) or "") or None,
            kept=self.kept(message),
            markup=self.markup,
            aliases=(name,) if name else (),
            references=" ".join(ancestors),
        )

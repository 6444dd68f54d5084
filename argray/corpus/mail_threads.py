"""Finds the parents and authors of mails whose own headers fall short, from the list's other mails."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, permutations

from argray.corpus.masking.words import folded, is_ordinary, tokens
from argray.corpus.messages import LONGEST_MESSAGE, Quote
from argray.corpus.records import Record
from argray.corpus.text.markups import own_words
from argray.corpus.text.markups.letter import NO_CONTEXT, TITLES, Context, name_words
from argray.corpus.text.quotes import SURE_LETTERS_AMONG_MANY, weight, words

_SUBJECT_PREFIXES = re.compile(r"(?:\W*?(?:\[[^\[\]]*\]|\w{1,6}(?:\[\d+\])? ?[:：]))*")
"""Matches `Re:` in any language, and a list's tag."""
_LOOKALIKES = str.maketrans("as.ilf", "@@@|||")
"""Some archives write these characters of an address so, which cannot be undone."""
_CAPITALISED = re.compile(r"\b([A-ZÀ-ÞА-Я][^\W\dA-Z_]+)\b(?=(?:\s(?:[A-Z]\.? )?([A-ZÀ-ÞА-Я]\w+))?)")
"""Matches a capitalised word, and looks ahead to a second one, perhaps after an initial."""
_ANCHOR_LETTERS, _MOST_PARAGRAPHS = 60, 20


def _bare_subject(mail: Record) -> str:
    return _SUBJECT_PREFIXES.sub("", mail.title[:400], 1).strip(" '")


def _subject(mail: Record) -> str:
    """Return the letters of a subject without its prefixes, which the mails of a thread have in common."""
    return "".join(words(_bare_subject(mail)))


def contexts(thread: Sequence[Record]) -> dict[Record, Context]:
    """Return what the thread tells about each of its records that is in the e-mail markup."""
    writers = {
        mail: name_words([mail.author or "", *mail.aliases]) for mail in thread if mail.markup == "email"
    }
    people = frozenset[str]().union(*writers.values())
    return {mail: Context(writer, people, _bare_subject(mail)) for mail, writer in writers.items()}


def _own_words(mail: Record) -> tuple[str, tuple[Quote, ...]]:
    """Split a mail into its writer's own text and its quotes."""
    context = contexts([mail]).get(mail, NO_CONTEXT)
    return own_words(mail.text[:LONGEST_MESSAGE], mail.markup, context=context)


def _anchors(mail: Record) -> Iterator[str]:
    """Yield the first and last letters of the paragraphs that a mail quotes."""
    quotes = _own_words(mail)[1]
    for paragraph in [piece for quote in quotes for piece in quote.text.split("\n\n")][:_MOST_PARAGRAPHS]:
        if weight(letters := "".join(words(paragraph))) >= SURE_LETTERS_AMONG_MANY:
            yield from (letters[:_ANCHOR_LETTERS], letters[-_ANCHOR_LETTERS:])


class MailThreads:
    """Indexes a corpus's mails without holding their texts. `mails` streams them, up to three times."""

    def __init__(self, mails: Callable[[], Iterable[Record]]) -> None:
        self.ids: set[str] = set()
        self.addresses: dict[str, set[str]] = defaultdict(set)
        """Holds the addresses that go with a name, or with a disguised address."""
        self.members: dict[tuple[str, ...], set[str]] = defaultdict(set)
        """Holds the authors who have a given name and a surname, under each and under both."""
        for mail in mails():
            self.ids.add(mail.id)
            for name in mail.aliases:
                parts = [part for part in tokens(name) if len(part) > 1 and part not in TITLES]
                for key in (
                    chain(permutations(parts, 2), permutations(parts, 1)) if 1 < len(parts) < 5 else ()
                ):
                    self.members[key].add(mail.author or name)
            if mail.author and "@" in mail.author:
                for spelling in (mail.author.translate(_LOOKALIKES), *map(str.casefold, mail.aliases)):
                    self.addresses[spelling].add(mail.author)
        orphans = defaultdict(list)
        for mail in mails():
            if (
                not self._nearest_ancestor(mail)
                and (subject := _subject(mail))
                and (anchors := set(_anchors(mail)))
            ):
                orphans[subject].append((mail.id, mail.created, anchors))
        self.quoted: dict[str, tuple[float, str]] = {}
        """Maps a mail with no known ancestor to the time and id of the latest mail that it quotes."""
        for mail in mails() if orphans else ():
            if waiting := orphans.get(_subject(mail)):
                letters = "".join(words(_own_words(mail)[0]))
                found = (mail.created or 0, mail.id)
                for name, created, anchors in waiting:
                    is_earlier = name != mail.id and (created is None or found[0] <= created)
                    if is_earlier and any(anchor in letters for anchor in anchors):
                        self.quoted[name] = max(found, self.quoted.get(name, found))

    def _nearest_ancestor(self, mail: Record) -> str | None:
        """Return the first id among a mail's references that is in the corpus."""
        return next((name for name in (mail.references or "").split() if name in self.ids), None)

    def _one_address(self, author: str) -> str:
        """Return the address behind a bare name or a disguise, if the list shows exactly one."""
        if author.count("@") == 1 and "|" not in author:
            return author
        known = self.addresses.get(author.translate(_LOOKALIKES) if "@" in author else author, set())
        clear = {address for address in known if address.count("@") == 1 and "|" not in address}
        return min(clear or known) if len(clear or known) == 1 else author

    def _members_named(self, text: str) -> Iterator[tuple[str, str]]:
        """Find the list's authors in a text, since people speak of those who write in other threads too."""
        for word, following in set(_CAPITALISED.findall(text[:LONGEST_MESSAGE])):
            name = f"{word} {following}"
            if not following or tokens(name) not in self.members:
                name = "" if is_ordinary(folded(word)) else word
            if owners := set(map(self._one_address, self.members.get(tokens(name), ()))):
                yield owners.pop() if len(owners) == 1 else name, name

    def completed(self, record: Record) -> Record:
        """Add what the list tells of a mail's parent and people. Other records stay as they are."""
        if record.references is None:
            return record
        record = record._replace(
            author=record.author and self._one_address(record.author),
            mentioned=tuple(sorted(self._members_named(record.text))) or None,
        )
        if parent := self._nearest_ancestor(record):
            return record._replace(parent_id=parent)
        if record.id in self.quoted:
            return record._replace(parent_id=self.quoted[record.id][1], parent_source="quote")
        return record

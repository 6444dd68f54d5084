"""Who takes part in a thread, or is named by its markup, as far as its records show."""

from collections.abc import Sequence
from itertools import chain

from argray.corpus.masking.columns import holds_names
from argray.corpus.masking.letters import (
    beside_addresses,
    greeted,
    may_attribute,
    may_be_signed,
    names_in_lines,
    signed,
)
from argray.corpus.masking.names import Evidence, Names
from argray.corpus.masking.tags import has_tags, tagged_names
from argray.corpus.messages import LONGEST_MESSAGE
from argray.corpus.records import NO_AUTHOR, Record


def _learn_from_text(names: Names, text: str, author: str | None, in_mail: bool) -> None:
    if has_tags(text):
        for name, user in tagged_names(text):
            names.add(name, user, Evidence.TEXT)
    if in_mail or "@" in text or ("<" in text and ">" in text):
        for name, address in chain.from_iterable(map(beside_addresses, text.splitlines())):
            names.add(name, address, Evidence.TEXT)
    if in_mail or may_attribute(text):
        found = list(names_in_lines(text, in_mail))
    else:
        found = [(name, False) for name in greetings] if (greetings := greeted(text)) else []
        if may_be_signed(text):
            lines = [line.strip() for line in text[-400:].splitlines() if line.strip()]
            found += ((name, True) for name in signed(lines, in_mail))
    for name, is_own in found:
        if is_own and author:
            names.add(name, author, Evidence.SIGN_OFF)
        else:
            names.add(name, name, Evidence.TEXT)


def people_of(records: Sequence[Record]) -> Names:
    names = Names()
    for record in records:
        if record.hidden:
            continue
        author = None if record.author in NO_AUTHOR else record.author
        if author:
            names.add(author, author, Evidence.AUTHOR)
        for alias in record.aliases:
            names.add(alias, author or alias, Evidence.PROFILE)
        for column, cell in record.kept:
            if holds_names(column, cell) and cell != record.id:
                names.add(cell, cell, Evidence.TEXT)
        if len(record.text) <= LONGEST_MESSAGE and not record.withheld:
            in_mail = record.markup == "email" or bool(author and "@" in author[1:])
            _learn_from_text(names, record.text, author, in_mail)
    return names

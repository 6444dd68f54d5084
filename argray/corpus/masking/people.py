"""Collects who takes part in a thread, or is named by its markup, as far as its records show."""

from collections.abc import Sequence
from itertools import chain

from argray.corpus.mail_threads import contexts
from argray.corpus.masking.columns import holds_names
from argray.corpus.masking.letters import (
    beside_addresses,
    greeted,
    is_thing,
    may_attribute,
    may_be_signed,
    names_in_mail,
    names_in_post,
    signed,
)
from argray.corpus.masking.names import Evidence, Names
from argray.corpus.masking.tags import has_tags, tagged_names
from argray.corpus.messages import LONGEST_MESSAGE
from argray.corpus.records import NO_AUTHOR, Record
from argray.corpus.text.markups.letter import NO_CONTEXT, Context


def _learn_from_text(names: Names, text: str, author: str | None, mail: Context | None) -> None:
    """Add the names in a text. `mail` is None for a text that is no mail."""
    if has_tags(text):
        for name, user in tagged_names(text):
            names.add(name, user, Evidence.TEXT)
    if mail or "@" in text or ("<" in text and ">" in text):
        for name, address in chain.from_iterable(map(beside_addresses, text.splitlines())):
            if not (mail and is_thing(name)):
                names.add(name, address, Evidence.TEXT)
    if mail:
        found = [(name, is_own) for name, is_own in names_in_mail(text, mail) if not is_thing(name)]
    elif may_attribute(text):
        found = list(names_in_post(text))
    else:
        found = [(name, False) for name in greetings] if (greetings := greeted(text)) else []
        if may_be_signed(text):
            lines = [line.strip() for line in text[-400:].splitlines() if line.strip()]
            found += ((name, True) for name in signed(lines))
    for name, is_own in found:
        if is_own and author:
            names.add(name, author, Evidence.SIGN_OFF)
        else:
            names.add(name, name, Evidence.TEXT)


def people_of(records: Sequence[Record]) -> Names:
    """Collect the names in one thread's records, each with its owner."""
    names, mails = Names(), contexts(records)
    for record in records:
        if record.hidden:
            continue
        author = None if record.author in NO_AUTHOR else record.author
        names.add_user(author, record.aliases)
        for user, *aliases in record.mentioned or ():
            if aliases and record.references is None:
                names.add_user(user, aliases)
            else:  # a bare name, or a guess from a list's other mails, yields to the thread's own people
                names.add([user, *aliases][-1], user, Evidence.TEXT)
        for column, cell in record.kept:
            if holds_names(column, cell) and cell != record.id:
                names.add(cell, cell, Evidence.TEXT)
        if len(record.text) <= LONGEST_MESSAGE and not record.withheld:
            is_mail = bool(author and "@" in author[1:])
            mail = mails[record] if record.markup == "email" else NO_CONTEXT if is_mail else None
            _learn_from_text(names, record.text, author, mail)
    return names

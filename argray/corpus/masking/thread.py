"""Replacing the names in a thread's messages with pseudonyms."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from argray.corpus.messages import Message
from argray.corpus.privacy import Pseudonyms
from argray.corpus.records import Record

_IN_A_WORD = "0-9A-Za-zÀ-ɏ"  # Chinese and Japanese put no space before a mention
_MENTION = re.compile(
    rf"((?<![{_IN_A_WORD}])(?:[uU]/|r/u_)|/user/)([0-9A-Za-z_-]+)|(?<![{_IN_A_WORD}])(@)(\w+(?:[.-]\w+)*)"
)


def _masked(message: Message, pseudonyms: Pseudonyms) -> Message:
    def masked(text: str) -> str:
        return _MENTION.sub(lambda at: (at[1] or at[3]) + pseudonyms(at[2] or at[4]), text)

    edges = [0, *(quote.before for quote in message.quotes), None]
    pieces = [masked(message.text[start:end]) for start, end in pairwise(edges)]
    places = zip(message.quotes, accumulate(map(len, pieces)), strict=False)
    quotes = (quote._replace(text=masked(quote.text), before=before) for quote, before in places)
    return replace(message, title=masked(message.title), text="".join(pieces), quotes=tuple(quotes))


def hide_names(
    messages: Sequence[Message], records: Sequence[Record], pseudonyms: Pseudonyms
) -> list[Message]:
    """Hide the names in one thread's messages. `records` are all of its rows, the dropped ones too.

    A message whose record is `hidden` came from a folder that argray wrote, and has its pseudonyms already.
    """
    done, found = {record.id for record in records if record.hidden}, []
    for message in messages:
        if message.id not in done:
            message = replace(message, author=message.author and pseudonyms(message.author))
            message = _masked(message, pseudonyms) if pseudonyms.masks_texts else message
        found.append(message)
    return found

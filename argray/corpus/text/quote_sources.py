"""Which message of its thread a quote is of."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from argray.corpus.messages import Message, Quote
from argray.corpus.text.quotes import match_quote, quoted_message

_LATEST = 100
"""So many messages before a quote are searched for it, beside the opening post and the reply's ancestors."""
_ANCESTORS = 20


class QuoteSources:
    def __init__(self, oldest_first: Sequence[Message]) -> None:
        self.messages = oldest_first
        self.places = {message.id: place for place, message in enumerate(oldest_first)}

    def _candidates(self, message: Message, named: str | None) -> list[Message]:
        """List the messages that a reply may quote, with the likeliest last."""
        place, ancestors = self.places[message.id], list[int]()
        above = self.places.get(message.parent_id or "")
        while above is not None and above not in ancestors and len(ancestors) < _ANCESTORS:
            ancestors.append(above)
            above = self.places.get(self.messages[above].parent_id or "")
        if message.parent_source == "opening_post":
            ancestors = []
        latest = range(max(0, place - _LATEST), place)
        places = [self.places[named]] if named else []
        chosen = dict.fromkeys([*ancestors, *reversed(latest), 0, *places])
        return [self.messages[other] for other in reversed(chosen) if other != place]

    def _named(self, quote: Quote, message: Message) -> str | None:
        """Return the id of the message that a quote's markup names, if the thread has it."""
        names = (quote.of, f"{message.thread_id}/{quote.of}", f"post-{quote.of}") if quote.of else ()
        return next((name for name in names if name in self.places and name != message.id), None)

    def _of(self, quote: Quote, message: Message) -> Quote:
        """Find the message of the thread that a quote is taken from."""
        parent = self.places.get(message.parent_id or "")
        named = self._named(quote, message)
        is_likely = parent is not None and message.parent_source == "given" and not (named or quote.author)
        if is_likely and quote.text in self.messages[parent or 0].text:
            return Quote(quote.text, quote.before, message.parent_id)
        candidates = self._candidates(message, named)
        # Some keyboards and systems write `é` as one character, and others as two.
        forms = (unicodedata.normalize(form, quote.text) for form in ("NFC", "NFD"))
        spellings = list(dict.fromkeys([quote.text, *forms]))
        for text in spellings:
            found = quoted_message(quote._replace(text=text, of=named), candidates)
            if found and (len(spellings) == 1 or match_quote(text, found.text)):
                return Quote(text, quote.before, found.id)
        return Quote(quote.text, quote.before, named)

    def resolved(self, message: Message) -> Message:
        """Find the message of each quote. A reply with no given parent answers the first earlier one."""
        quotes = tuple(self._of(quote, message) for quote in message.quotes)
        earlier = (
            quote.of for quote in quotes if quote.of and self.places[quote.of] < self.places[message.id]
        )
        if message.parent_source == "opening_post" and (first := next(earlier, None)):
            return replace(message, quotes=quotes, parent_id=first, parent_source="quote")
        return replace(message, quotes=quotes)

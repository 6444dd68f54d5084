"""Words of the parent that a commenter pasted with no quote mark, or that run on past the mark."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from argray.corpus.messages import Message, Quote
from argray.corpus.text.quotes import SURE_LETTERS, weight, words
from argray.corpus.text.sentences import Span, all_sentence_spans

FEWEST_LETTERS, FEWEST_WORDS = 30, 6
"""A passage shorter than this may be said twice by chance, and is not taken as pasted."""
FEWEST_LETTERS_OF_A_PART = 50
"""The least length of a pasted passage that the parent has only inside a longer sentence."""

_OTHER_MARKS = re.compile("[‘“”«»「」]")
_OTHER_STOPS = re.compile("[…。？！：।؟۔։።]")
_FOLDED = bytes.maketrans(
    string.ascii_uppercase.encode() + b"?!:)]\n", string.ascii_lowercase.encode() + b"." * 6
)
_SKIPPED = (string.punctuation + " ").encode().translate(None, b".?!:)]")
_OPENS_A_QUOTE = tuple(">\"“'‘«「.…")
_LABEL = re.compile(
    r"[-*•> ]{0,9}(?:[(\[]?(?:(?:[QRC]|Question|Comment|Concern|Point|Quote|Re|Reviewer|You (?:said|wrote))"
    r"(?: ?#?[\d.]{1,5})?|\d{1,2})[:：.)\]]+(?!\d)\s*)?"
)
"""Matches a label before pasted words, as in `Q1: ` or `2. `."""


def _runs(text: str) -> bytes:
    """Reduce a text to its letters, with a full stop between sentences. Every reply needs this fast."""
    if not (text := text.replace("’", "")).isascii():
        text = _OTHER_STOPS.sub(".", _OTHER_MARKS.sub("", text))
    return text.encode().translate(_FOLDED, _SKIPPED)


_parent_runs = lru_cache(maxsize=256)(_runs)


def _may_repeat(text: str, parent_text: str) -> bool:
    """Tell quickly whether a text shares a long enough sentence with its parent."""
    there = _parent_runs(parent_text)
    return any(len(run) >= SURE_LETTERS and run in there for run in _runs(text).split(b"."))


def _spaced(text: str) -> str:
    return " ".join([*words(text), ""])


def labelled(pasted: str) -> tuple[str, str]:
    """Split pasted words into a leading label such as `Q1: `, which may be empty, and the rest."""
    label = found[0] if (found := _LABEL.match(pasted)) else ""
    return label, pasted[len(label) :]


def _as_quote(pasted: str) -> str:
    """Put a pasted passage's label on a line of its own, so that the rest can be matched."""
    label, rest = labelled(pasted.strip())
    return f"{label.strip()}\n{rest}" if words(label) else rest


def _repeated(text: str, there: str) -> Iterator[tuple[Span, str]]:
    """Yield each longest run of whole sentences whose words are also a run in `there`."""
    row, first, last = "", 0, 0
    for start, end in all_sentence_spans(text):
        if not (spaced := _spaced(text[start:end])):
            continue
        if row and f" {row}{spaced}" in there:
            row, last = row + spaced, end
            continue
        if row:
            yield (first, last), row
        bare = _spaced(labelled(text[start:end])[1])
        row = next((form for form in (spaced, bare) if form and f" {form}" in there), "")
        first, last = start, end
    if row:
        yield (first, last), row


def _is_enough(written: str, row: str, parent_text: str) -> bool:
    """Whether repeated words are long or marked enough to count as pasted from the parent."""
    if written.isascii() and len(written.split()) < FEWEST_WORDS:  # as an address is
        return False
    opens_a_sentence = b"." + _runs(written)[:SURE_LETTERS] in b"." + _parent_runs(parent_text)
    stands_out = written.startswith(_OPENS_A_QUOTE) or labelled(written)[0] or opens_a_sentence
    return weight(row.replace(" ", "")) >= (FEWEST_LETTERS if stands_out else FEWEST_LETTERS_OF_A_PART)


def pasted_spans(text: str, parent_text: str, quotes: Sequence[Quote] = ()) -> list[Span]:
    """Find the whole sentences of a reply that repeat its parent. After a quote, fewer words will do."""
    if not _may_repeat(text, parent_text):
        return []
    there = f" {_spaced(parent_text)}"
    ends = {quote.before: " ".join(words(quote.text)[-FEWEST_WORDS:]) for quote in quotes}
    return [
        (start, end)
        for (start, end), row in _repeated(text, there)
        if (ends.get(start) and weight(row) > SURE_LETTERS and f" {ends[start]} {row}" in there)
        or _is_enough(text[start:end], row, parent_text)
    ]


def _with_quotes(message: Message) -> str:
    """Return a message's text with its quotes put back in their places."""
    if not message.quotes:
        return message.text
    edges = [0, *(quote.before for quote in message.quotes)]
    parts = (
        f"{message.text[at : quote.before]}\n\n{quote.text}\n\n"
        for at, quote in zip(edges, message.quotes, strict=False)
    )
    return "".join(parts) + message.text[edges[-1] :]


def without_pasted(comment: Message, parent: Message) -> Message:
    """Move what a comment pasted from its parent out of its text and into its quotes.

    A comment that is all pasted keeps its text, and so does a last sentence that only echoes the parent.
    """
    text = comment.text
    spans = pasted_spans(text, _with_quotes(parent), comment.quotes)
    if spans and not words(text[spans[-1][1] :]) and not text.endswith("\n", 0, spans[-1][0]):
        spans.pop()
    if not spans:
        return comment
    cuts = [(quote.before, quote.before, quote) for quote in comment.quotes]
    for start, end in spans:  # a marked quote may stand among pasted words
        edges = sorted(
            {start, end, *(quote.before for quote in comment.quotes if start < quote.before < end)}
        )
        cuts += [(a, b, Quote(_as_quote(text[a:b]), a)) for a, b in pairwise(edges)]
    own, quotes, place = "", list[Quote](), 0
    for start, end, quote in sorted(cuts, key=lambda cut: cut[:2]):
        if piece := text[place:start].strip():
            own += f"{piece}\n\n"
        if end > start and quotes and quotes[-1].before == len(own) and not quotes[-1].of:
            quotes[-1] = quotes[-1]._replace(text=f"{quotes[-1].text}\n\n{quote.text}")
        else:
            quotes.append(quote._replace(before=len(own)))
        place = end
    if not (own := (own + text[place:].strip()).rstrip()):
        return comment
    return replace(
        comment,
        text=own,
        quotes=tuple(quote._replace(before=min(quote.before, len(own))) for quote in quotes),
    )

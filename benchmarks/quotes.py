"""How well quotes are traced by their words alone, against the post that 4forums' markup names.

python -m benchmarks.quotes CLONE [THREADS]

CLONE is sl-m-lab/Internet-Argument-Corpus. The threads are the first 150 of those kept out of all training.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

from argray.corpus.messages import Message
from argray.corpus.text.pasted import without_pasted
from argray.corpus.text.quotes import quoted_message
from recipes.labels.forums import forum_messages, is_for_training

LATEST = 100


def _traced(thread: Sequence[Message], counts: Counter[str]) -> None:
    """Each quote is looked for with its post number and author hidden."""
    for place, message in enumerate(thread):
        earlier = {each.id: each for each in (thread[0], *thread[max(0, place - LATEST) : place])}
        for quote in message.quotes:
            if place and quote.of and any(each.id == quote.of for each in thread[:place]):
                found = quoted_message(quote._replace(of=None), list(earlier.values()))
                kind = "quote of the parent" if quote.of == message.parent_id else "quote of another post"
                counts[
                    f"{kind}: {'none found' if not found else 'right' if found.id == quote.of else 'wrong'}"
                ] += 1


def _pasted(thread: Sequence[Message], counts: Counter[str]) -> None:
    """A reply's one quote of its parent is put back in its text with no mark."""
    by_id = {each.id: each for each in thread}
    for message in thread:
        if len(message.quotes) != 1 or not (parent := by_id.get(message.parent_id or "")):
            continue
        quote, text = message.quotes[0], message.text
        if quote.of == parent.id and quote.text and quote.before < len(text):
            unmarked = f"{text[: quote.before]}{quote.text}\n\n{text[quote.before :]}"
            found = without_pasted(replace(message, text=unmarked, quotes=()), parent)
            outcome = "exactly" if found.text == text else "not" if found.text == unmarked else "in part"
            counts[f"pasted quote: {outcome} taken out"] += 1


def main(clone: str, threads: str = "150") -> None:
    messages = forum_messages("4forums", Path(clone), lambda thread: not is_for_training(thread))
    counts: Counter[str] = Counter()
    for _, some in islice(groupby(messages, lambda message: message.thread_id), int(threads)):
        _traced(thread := list(some), counts)
        _pasted(thread, counts)
    for name, count in sorted(counts.items()):
        alike = sum(n for other, n in counts.items() if other.split(":")[0] == name.split(":")[0])
        print(f"{name}: {count:,} of {alike:,} ({count / alike:.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Draws links at random from mail archives, to be read and judged. It needs no model.

python -m benchmarks.mail_links ARCHIVE [ARCHIVE ...] --seed 0

A link is a paragraph of a reply, with the passage that it quotes or else its parent. It is right
if both are their writers' own words, and no greeting, signature, attribution, notice or copy of another mail.
"""

import argparse
import random
from collections.abc import Iterator

from argray.corpus.read.reading import read_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.threads import threads_of
from argray.corpus.text.sentences import paragraph_spans
from argray.tasks.pairs.data.mining import quoted_passages


def links(archives: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each link's kind, its target and its paragraph."""
    for thread in threads_of(read_messages(CorpusSettings(inputs=archives, keep_authors=True))):
        for parent, reply in thread.replies:
            passages = quoted_passages(parent, reply, *thread.messages.values())
            for start, end in paragraph_spans(reply.text):
                if start in passages:
                    message, span = passages[start]
                    yield "quote", message.text[slice(*span)], reply.text[start:end]
                else:
                    yield "parent", parent.text, reply.text[start:end]


def shortened(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width // 2]} … {text[-width // 2 :]}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs="+")
    for flag, default in (("--shown", 100), ("--width", 300), ("--seed", 0)):
        parser.add_argument(flag, type=int, default=default)
    given = parser.parse_args()
    found = list(links(given.archives))
    drawn = random.Random(given.seed).sample(found, min(given.shown, len(found)))
    for number, (kind, target, paragraph) in enumerate(drawn, 1):
        print(f"{number}. {shortened(paragraph, given.width)}\n    {kind}: {shortened(target, given.width)}")
    print(f"{len(drawn)} of {len(found):,} links")

"""The `arguments` table: each message's conclusion, its premise, and what the model says of the two."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from argray.ace.embed import Embedder
from argray.ace.extract import extract
from argray.ace.select import select
from argray.corpus.messages import Message
from argray.corpus.text.characters import with_one_pseudonym
from argray.corpus.text.sentences import Span, all_sentence_spans
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.decisions import Scorer

SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("thread_id", "message_id", "topic", "conclusion", "premise")]
    + [("validity", pa.float32()), ("novelty", pa.float32())]
)

_FEWEST_WORDS = 4
_PREMISE_BLOCKS, _BLOCK_TOKENS = 3, 42
"""Together these make a premise about as long as the shared task's."""


def _body(message: Message) -> str:
    """Return the message's text without its title, which is the topic."""
    return message.text.removeprefix(message.title).strip()


def candidates(message: Message, split: Callable[[str], list[Span]] = all_sentence_spans) -> list[Span]:
    """Return the sentences after the title that are long enough to claim or support anything."""
    body = _body(message)
    offset = len(message.text.rstrip()) - len(body)
    return [
        (offset + start, offset + end)
        for start, end in split(body)
        if len(body[start:end].split()) >= _FEWEST_WORDS
    ]


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”’)!").endswith("?")


@dataclass(frozen=True)
class ArgumentFinder:
    embedder: Embedder
    rate: Callable[[list[list[str]]], Iterable[np.ndarray]]
    """This scores each sentence of each message as its conclusion. One that scores under 0 is none."""
    split: Callable[[str], list[Span]] = all_sentence_spans

    def conclusions(self, messages: Iterable[Message]) -> list[tuple[Message, Span]]:
        """Find the conclusion of each message that has one. That takes two sentences, and is no question."""
        cut = [(message, spans) for message in messages if len(spans := candidates(message, self.split)) > 1]
        texts = [[with_one_pseudonym(message.text[a:b]) for a, b in spans] for message, spans in cut]
        found = []
        for (message, spans), some, scores in zip(cut, texts, self.rate(texts), strict=True):
            if passing := [
                at for at, sentence in enumerate(some) if not is_question(sentence) and scores[at] >= 0
            ]:
                found.append((message, spans[max(passing, key=scores.item)]))
        return found

    def arguments(
        self, topic: str, chosen: Sequence[tuple[Message, Span]]
    ) -> list[tuple[Message, Argument, Argument]]:
        """Return each conclusion's argument twice: as it was written, and with every pseudonym spelt alike.

        The premise is the blocks of the rest of the message that are most like its conclusion.
        """
        written = []
        for message, (start, end) in chosen:
            before, after = message.text[:start].removeprefix(message.title), message.text[end:]
            written.append((message.text[start:end], f"{before.strip()}\n{after.strip()}"))
        alike = [(with_one_pseudonym(conclusion), with_one_pseudonym(rest)) for conclusion, rest in written]
        found, extractions = [], extract(self.embedder, alike, _BLOCK_TOKENS)
        for (message, _), as_written, as_read, extraction in zip(
            chosen, written, alike, extractions, strict=True
        ):
            blocks = sorted(select(extraction.similarities, _PREMISE_BLOCKS, "most"))
            spans = [extraction.blocks.spans[block] for block in blocks]
            read = _argument(with_one_pseudonym(topic), *as_read, spans)
            found.append((message, _argument(topic, *as_written, spans), read))
        return found


def _argument(topic: str, conclusion: str, context: str, premise: list[Span]) -> Argument:
    """Build an argument whose premise is these spans of the context, joined."""
    return Argument(topic, " ".join(" ".join(context[a:b] for a, b in premise).split()), conclusion)


def argument_rows(
    title: str, messages: Iterable[Message], classifier: Scorer, finder: ArgumentFinder
) -> list[dict[str, Any]]:
    """Find each message's premise and conclusion, and return rows with their validity and novelty."""
    found = finder.arguments(title, finder.conclusions(messages))
    probabilities = classifier.decisions.probabilities(classifier.scores([read for *_, read in found]))
    return [
        {"thread_id": message.thread_id, "message_id": message.id, **argument._asdict()}
        | {"validity": validity, "novelty": novelty}
        for (message, argument, _), (validity, novelty) in zip(found, probabilities.tolist(), strict=True)
    ]

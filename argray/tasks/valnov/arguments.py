"""The `arguments` table: each message's conclusion, its premise, and what the model says of the two."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from argray.ace.embed import Embedder
from argray.ace.extract import extract
from argray.ace.select import select
from argray.corpus.messages import Message
from argray.corpus.text.sentences import Span, all_sentence_spans
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.decisions import Scorer

SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("thread_id", "message_id", "topic", "conclusion", "premise")]
    + [("validity", pa.float32()), ("novelty", pa.float32())]
)

_FEWEST_WORDS = 4
_PREMISE_BLOCKS, _BLOCK_TOKENS = 3, 42
"""About as long as the shared task's premises."""


def _body(message: Message) -> str:
    """A post's text starts with its title, which is the topic."""
    return message.text.removeprefix(message.title).strip()


def candidates(message: Message, split: Callable[[str], list[Span]] = all_sentence_spans) -> list[Span]:
    """The sentences after its title that are long enough to claim or support anything."""
    body = _body(message)
    offset = len(message.text.rstrip()) - len(body)
    return [
        (offset + start, offset + end)
        for start, end in split(body)
        if len(body[start:end].split()) >= _FEWEST_WORDS
    ]


def is_statement(sentence: str) -> bool:
    return not sentence.rstrip("\"'”’)!").endswith("?")


@dataclass(frozen=True)
class Finder:
    embedder: Embedder
    rate: Callable[[list[str], np.ndarray], np.ndarray]
    """Scores a message's sentences as its conclusion, given their vectors."""
    split: Callable[[str], list[Span]] = all_sentence_spans

    def conclusions(self, messages: Iterable[Message]) -> list[tuple[Message, Span]]:
        """A message needs two sentences, of which one is no question."""
        cut = [(each, spans) for each in messages if len(spans := candidates(each, self.split)) > 1]
        texts = [[message.text[start:end] for start, end in spans] for message, spans in cut]
        found = []
        for (message, spans), some, vectors in zip(cut, texts, self.embedder.in_groups(texts), strict=True):
            if statements := [place for place, each in enumerate(some) if is_statement(each)]:
                found.append((message, spans[max(statements, key=self.rate(some, vectors).item)]))
        return found

    def arguments(self, topic: str, messages: Iterable[Message]) -> list[tuple[Message, Argument]]:
        """The premise is the blocks of the rest of the message that are most like its conclusion."""
        chosen, asked = self.conclusions(messages), []
        for message, (start, end) in chosen:
            before, after = message.text[:start].removeprefix(message.title), message.text[end:]
            asked.append((message.text[start:end], f"{before.strip()}\n{after.strip()}"))
        found, extractions = [], extract(self.embedder, asked, _BLOCK_TOKENS)
        for (message, _), (conclusion, _), each in zip(chosen, asked, extractions, strict=True):
            blocks = sorted(select(each.similarities, _PREMISE_BLOCKS, "most"))
            premise = " ".join(" ".join(map(each.blocks.text, blocks)).split())
            found.append((message, Argument(topic, premise, conclusion)))
        return found


def argument_rows(
    title: str, messages: Iterable[Message], assessor: Scorer, finder: Finder
) -> list[dict[str, Any]]:
    found = finder.arguments(title, messages)
    chances = assessor.decisions.probabilities(assessor.scores([argument for _, argument in found]))
    return [
        {"thread_id": message.thread_id, "message_id": message.id, **argument._asdict()}
        | {"validity": validity, "novelty": novelty}
        for (message, argument), (validity, novelty) in zip(found, chances.tolist(), strict=True)
    ]

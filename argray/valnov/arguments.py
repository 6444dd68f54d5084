"""The `arguments` table: each message's main claim, its premise, and what the model says of the two."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from argray.ace.embed import Embedder
from argray.ace.extract import extract
from argray.ace.select import select
from argray.corpus.messages import Message
from argray.corpus.text.sentences import Span, all_sentence_spans
from argray.valnov.data.reading import Argument
from argray.valnov.decisions import Scorer

SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("thread_id", "message_id", "topic", "conclusion", "premise")]
    + [("validity", pa.float32()), ("novelty", pa.float32())]
)

_FEWEST_WORDS = 4
_PREMISE_BLOCKS, _BLOCK_TOKENS = 3, 42
"""About as long as the shared task's premises."""
_CLAIM_MARKER = re.compile(
    r"^(so|therefore|thus|hence|in short|in conclusion|overall|tl;?dr)\b"
    r"|\b(should|ought to|i (think|believe)|my (point|view)|in my opinion|that['’]?s why|that is why)\b",
    re.IGNORECASE,
)
_MARKED, _AT_AN_END, _FOR_EACH_EXTRA_WORD, _USUAL_WORDS = 0.15, 0.05, -0.005, 25


def _body(message: Message) -> str:
    """A post's text starts with its title, which is the topic."""
    return message.text.removeprefix(message.title).strip()


def _sentences(text: str) -> list[Span]:
    """Those long enough to claim or support anything."""
    spans = all_sentence_spans(text)
    return [(start, end) for start, end in spans if len(text[start:end].split()) >= _FEWEST_WORDS]


def main_claim(sentences: list[str], vectors: np.ndarray) -> int | None:
    """The statement most like the other sentences, with a lead for one worded or placed as a claim."""
    scores = (vectors @ vectors.sum(0) - 1) / (len(sentences) - 1)
    scores[[0, -1]] += _AT_AN_END
    for place, sentence in enumerate(sentences):
        scores[place] += _MARKED * bool(_CLAIM_MARKER.search(sentence))
        scores[place] += _FOR_EACH_EXTRA_WORD * max(0, len(sentence.split()) - _USUAL_WORDS)
    statements = [place for place, each in enumerate(sentences) if not each.rstrip("\"'”’)!").endswith("?")]
    return max(statements, key=lambda place: scores[place], default=None)


def find_arguments(
    topic: str, messages: Iterable[Message], embedder: Embedder
) -> list[tuple[Message, Argument]]:
    """A message needs two sentences, of which one is no question."""
    bodies = [
        (message, body, spans) for message in messages if len(spans := _sentences(body := _body(message))) > 1
    ]
    sentences = [[body[start:end] for start, end in spans] for _, body, spans in bodies]
    claims = []
    for (message, body, spans), texts, vectors in zip(
        bodies, sentences, embedder.in_groups(sentences), strict=True
    ):
        if (place := main_claim(texts, vectors)) is not None:
            start, end = spans[place]
            claims.append((message, texts[place], f"{body[:start].rstrip()}\n{body[end:].lstrip()}"))
    found = []
    extractions = extract(embedder, [(claim, rest) for _, claim, rest in claims], _BLOCK_TOKENS)
    for (message, claim, _), each in zip(claims, extractions, strict=True):
        blocks = sorted(select(each.similarities, _PREMISE_BLOCKS, "most"))
        premise = " ".join(" ".join(map(each.blocks.text, blocks)).split())
        found.append((message, Argument(topic, premise, claim)))
    return found


def argument_rows(
    title: str, messages: Iterable[Message], assessor: Scorer, embedder: Embedder
) -> list[dict[str, Any]]:
    found = find_arguments(title, messages, embedder)
    chances = assessor.decisions.probabilities(assessor.scores([argument for _, argument in found]))
    return [
        {"thread_id": message.thread_id, "message_id": message.id, **argument._asdict()}
        | {"validity": validity, "novelty": novelty}
        for (message, argument), (validity, novelty) in zip(found, chances.tolist(), strict=True)
    ]

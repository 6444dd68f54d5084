"""The `links` table: a row for each paragraph of a comment."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from argray.corpus.messages import Message
from argray.corpus.text.sentences import Span, paragraph_spans
from argray.pairs.data.mining import quoted_passages
from argray.pairs.linker import Linker, Reply
from argray.pairs.ranker.documents import Embedded

SCHEMA = pa.schema(
    [
        ("thread_id", pa.string()),
        ("comment_id", pa.string()),
        ("parent_id", pa.string()),
        ("parent_kind", pa.string()),
        ("reply_start", pa.int64()),
        ("reply_end", pa.int64()),
        ("reply", pa.string()),
        ("parent_start", pa.int64()),
        ("parent_end", pa.int64()),
        ("quotation", pa.string()),
        ("probability", pa.float64()),
        ("source", pa.string()),
    ]
)

Answer = tuple[Span, float, str]
"""A passage of the parent, its probability and its source."""
_NO_SENTENCE: Answer = ((0, 0), 0.0, "none")


def paragraph_rows(reply: Reply, answers: dict[int, Answer]) -> Iterator[dict[str, Any]]:
    """`answers` is keyed by each paragraph's start. A parent with no text has no sentence to give."""
    for start, end in paragraph_spans(reply.comment):
        (first, last), probability, source = answers.get(start, _NO_SENTENCE)
        yield {
            "reply_start": start,
            "reply_end": end,
            "reply": reply.comment[start:end],
            "parent_start": first,
            "parent_end": last,
            "quotation": reply.parent[first:last],
            "probability": probability,
            "source": source,
        }


def model_answers(
    replies: Sequence[Reply], linker: Linker, embedded: Mapping[str, Embedded] | None = None
) -> list[dict[int, Answer]]:
    return [
        {
            each.paragraph[0]: (each.sentences[0], linker.probability(each), linker.source(each))
            for each in found
        }
        for found in linker.link(replies, embedded)
    ]


def _unquoted(parent: Message, comment: Message, quoted: Container[int]) -> Reply:
    return Reply(parent.text, comment.text, parent.kind, lambda paragraph: paragraph[0] not in quoted)


def link_rows(
    pairs: Sequence[tuple[Message, Message]], linker: Linker, embedded: Mapping[str, Embedded]
) -> Iterator[dict[str, Any]]:
    """For (parent, comment) pairs: the commenter's own quote where there is one, and else the model."""
    quotes = [quoted_passages(parent, comment) for parent, comment in pairs]
    replies = [_unquoted(*pair, quoted) for pair, quoted in zip(pairs, quotes, strict=True)]
    for (parent, comment), reply, quoted, answers in zip(
        pairs, replies, quotes, model_answers(replies, linker, embedded), strict=True
    ):
        answers |= {start: (passage, 1.0, "quote") for start, passage in quoted.items()}
        ids = {
            "thread_id": comment.thread_id,
            "comment_id": comment.id,
            "parent_id": parent.id,
            "parent_kind": parent.kind,
        }
        yield from (ids | row for row in paragraph_rows(reply, answers))

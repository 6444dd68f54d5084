"""The `links` table: a row for each paragraph of a comment."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from argray.corpus.messages import Message
from argray.corpus.text.sentences import paragraph_spans
from argray.pairs.data.mining import quoted_passages
from argray.pairs.linker import Linker, Reply
from argray.pairs.ranker.documents import Embedded
from argray.pairs.ranker.first_release import verdict_of
from argray.pairs.ranker.judgement import Verdict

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
        ("scope", pa.string()),
        ("confidence", pa.float64()),
    ]
)

_NO_SENTENCE = Verdict((0, 0), 0.0, "none", 1.0)


def paragraph_rows(
    reply: Reply, answers: Mapping[int, Verdict], quoted: Container[int] = ()
) -> Iterator[dict[str, Any]]:
    """Paragraphs are known by their starts. A parent with no text has no sentence to give."""
    for start, end in paragraph_spans(reply.comment):
        verdict = answers.get(start, _NO_SENTENCE)
        yield {
            "reply_start": start,
            "reply_end": end,
            "reply": reply.comment[start:end],
            "parent_start": verdict.passage[0],
            "parent_end": verdict.passage[1],
            "quotation": reply.parent[slice(*verdict.passage)],
            "probability": verdict.probability,
            "source": "quote" if start in quoted else verdict.source,
            "scope": verdict.scope,
            "confidence": verdict.confidence,
        }


def with_scope(row: dict[str, Any]) -> dict[str, Any]:
    """A row that the first release stored, as its ranker gives it today."""
    verdict = (
        verdict_of((0, 0), row["probability"], row["source"] != "none") if row["quotation"] else _NO_SENTENCE
    )
    return row | {"scope": verdict.scope, "confidence": verdict.confidence}


def model_answers(
    replies: Sequence[Reply], linker: Linker, embedded: Mapping[str, Embedded] | None = None
) -> list[dict[int, Verdict]]:
    found = linker.link(replies, embedded)
    return [{each.paragraph[0]: linker.ranker.verdict(each) for each in some} for some in found]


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
        answers |= {start: Verdict(passage, 1.0, "sentence", 1.0) for start, passage in quoted.items()}
        ids = {
            "thread_id": comment.thread_id,
            "comment_id": comment.id,
            "parent_id": parent.id,
            "parent_kind": parent.kind,
        }
        yield from (ids | row for row in paragraph_rows(reply, answers, quoted))

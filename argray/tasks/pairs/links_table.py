"""The `links` table: a row for each paragraph of a comment."""

from bisect import bisect_right
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from argray.corpus.messages import Message
from argray.corpus.text.pasted import labelled, pasted_spans
from argray.corpus.text.quotes import match_quote
from argray.corpus.text.sentences import Span, paragraph_spans
from argray.tasks.pairs.data.mining import Exchange, quoted_passages
from argray.tasks.pairs.linker import Linker, Reply
from argray.tasks.pairs.ranker.documents import Embedded
from argray.tasks.pairs.ranker.outputs import LinkPrediction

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

_NO_SENTENCE = LinkPrediction((0, 0), 0.0, "none", 1.0)


class _Quoted(LinkPrediction):
    """A link that the commenter made, by quoting the parent."""

    source = "quote"

    @classmethod
    def of(cls, passage: Span) -> LinkPrediction:
        """Return a link to the quoted passage, with a probability of 1."""
        return cls(passage, 1.0, "sentence", 1.0)


def _row(comment: str, paragraph: Span, parent: str, link: LinkPrediction) -> dict[str, Any]:
    return {
        "reply_start": paragraph[0],
        "reply_end": paragraph[1],
        "reply": comment[slice(*paragraph)],
        "parent_start": link.passage[0],
        "parent_end": link.passage[1],
        "quotation": parent[slice(*link.passage)],
        "probability": link.probability,
        "source": link.source,
        "scope": link.scope,
        "confidence": link.confidence,
        "stance_logits": link.stance,
    }


def paragraph_rows(reply: Reply, answers: Mapping[int, LinkPrediction]) -> Iterator[dict[str, Any]]:
    """Yield each paragraph's row. `answers` is keyed by its start, and is empty if the parent is."""
    for paragraph in paragraph_spans(reply.comment):
        yield _row(reply.comment, paragraph, reply.parent, answers.get(paragraph[0], _NO_SENTENCE))


def _around_pasted(reply: Reply) -> Iterator[tuple[int, LinkPrediction]]:
    """Yield links for paragraphs pasted from the parent (none) and for the next (the pasted passage).

    Cleaning takes these out of a text, unless it is all pasted or its parent came in a later input.
    """
    if not (pasted := pasted_spans(reply.comment, reply.parent)):
        return
    above = None
    for start, end in paragraph_spans(reply.comment):
        passage = None
        place = bisect_right(pasted, start, key=lambda span: span[0])
        if place and end <= pasted[place - 1][1]:
            passage = match_quote(labelled(reply.comment[start:end])[1], reply.parent)
            yield start, LinkPrediction(passage or (0, 0), 0.0, "none", 1.0)
        elif above:
            yield start, _Quoted.of(above)
        above = passage


def model_answers(
    replies: Sequence[Reply], linker: Linker, embedded: Mapping[str, Embedded] | None = None
) -> list[dict[int, LinkPrediction]]:
    """Predict what each paragraph of each reply answers, keyed by the paragraph's start."""
    found = linker.link(replies, embedded)
    answers = [
        {shortlist.paragraph[0]: linker.ranker.predict(shortlist) for shortlist in some} for some in found
    ]
    if linker.finds_pasted:
        for reply, some in zip(replies, answers, strict=True):
            some.update(_around_pasted(reply.with_one_pseudonym()))
    return answers


def _unquoted(parent: Message, comment: Message, quoted: Container[int]) -> Reply:
    """Return the reply, with only the paragraphs that follow no quote marked for the model to link."""
    return Reply(parent.text, comment.text, parent.kind, lambda paragraph: paragraph[0] not in quoted)


def link_rows(
    exchanges: Sequence[Exchange], linker: Linker, embedded: Mapping[str, Embedded]
) -> Iterator[dict[str, Any]]:
    """Yield a row for each paragraph: the commenter's own quote if there is one, else the model's link."""
    quotes = [quoted_passages(*exchange) for exchange in exchanges]
    replies = [
        _unquoted(exchange[0], exchange[1], quoted)
        for exchange, quoted in zip(exchanges, quotes, strict=True)
    ]
    for (parent, comment, *_), quoted, answers in zip(
        exchanges, quotes, model_answers(replies, linker, embedded), strict=True
    ):
        for start, end in paragraph_spans(comment.text):
            answered, link = parent, answers.get(start, _NO_SENTENCE)
            if start in quoted and (start not in answers or link.scope != "none"):
                answered, link = quoted[start].message, _Quoted.of(quoted[start].span)
            yield {
                "thread_id": comment.thread_id,
                "comment_id": comment.id,
                "parent_id": answered.id,
                "parent_kind": answered.kind,
            } | _row(comment.text, (start, end), answered.text, link)

"""Short exchanges between comments: those that were model-labelled, and others for a teacher to label."""

import random
from collections.abc import Iterator, Mapping
from pathlib import Path

from argray.corpus.messages import Message
from argray.tasks.pairs.data.stances import StanceRow
from recipes.labels.join import checksum, read_labels

LABELS = Path(__file__).with_name("labels.jsonl")
_SHORTEST, _LONGEST = 25, 240


def _row(forum: str, parent: Message, comment: Message, stance: str | None = None) -> StanceRow:
    texts = {"quotation": parent.text, "reply": comment.text, "stance": stance}
    return StanceRow.model_validate({"id": comment.id, "thread": comment.thread_id, "forum": forum} | texts)


def labelled_rows(forum: str, messages: Mapping[str, Message]) -> Iterator[StanceRow]:
    """Yield the labelled exchanges whose texts are as they were when they were labelled."""
    for label in read_labels(LABELS):
        parent, comment = messages.get(label["parent"]), messages.get(label["comment"])
        if parent and comment and checksum(parent.text, comment.text) == label["checksum"]:
            yield _row(f"{forum}-short", parent, comment, label["stance"])


def unlabelled_rows(forum: str, messages: Mapping[str, Message], count: int) -> list[StanceRow]:
    known = {label["comment"] for label in read_labels() + read_labels(LABELS)}
    pairs = [
        (parent, comment)
        for comment in messages.values()
        if (parent := messages.get(comment.parent_id or "")) and comment.id not in known
        if all(_SHORTEST < len(message.text) < _LONGEST for message in (parent, comment))
    ]
    return [_row(f"{forum}-taught", *pair) for pair in random.Random(0).sample(pairs, min(count, len(pairs)))]

"""Messages to sentences."""

from collections.abc import Callable
from itertools import islice

import pyarrow as pa

from argray.corpus.text.sentences import Span, all_sentence_spans
from argray.stages.base import Batch, Stage


class Split(Stage):
    """Finds the sentences of each text, and of parents whose own rows are in other batches."""

    name = "split"
    schema = pa.schema({"text": pa.large_string(), "spans": pa.list_(pa.list_(pa.int32()))})
    stored = False

    def __init__(self, split: Callable[[str], list[Span]] = all_sentence_spans) -> None:
        self.split = split

    def __call__(self, batch: Batch) -> pa.Table:
        texts = batch["messages"]["text"].unique().to_pylist()
        spans = [self.split(text) for text in texts]
        return pa.table([texts, spans], schema=self.schema)


def spans_by_text(batch: Batch) -> dict[str, list[Span]]:
    """Return the sentence spans of each text in the batch."""
    texts, spans = batch["split"]["text"].to_pylist(), batch["split"]["spans"].combine_chunks()
    pairs = zip(*spans.flatten().flatten().to_numpy().reshape(-1, 2).T.tolist(), strict=True)
    counts = spans.value_lengths().to_numpy().tolist()
    return {text: [*islice(pairs, count)] for text, count in zip(texts, counts, strict=True)}


def texts_by_id(batch: Batch) -> dict[tuple[str, str], str]:
    """Return the text of each message that a link of this batch may name, by thread and id."""
    return {(unit.id, message.id): message.text for unit in batch.units for message in unit.messages.values()}


def sentence_id(thread: str, message: str, start: int) -> str:
    """Return a sentence's id. It holds the thread, since some forums number messages anew in each."""
    return f"{thread}/{message}:{start}"


class Sentences(Stage):
    name = "sentences"
    needs = ("split",)
    schema = pa.schema(
        dict.fromkeys(["id", "thread_id", "message_id"], pa.string())
        | {"start": pa.int64(), "end": pa.int64(), "text": pa.string()}
    )

    def __call__(self, batch: Batch) -> pa.Table:
        spans = spans_by_text(batch)
        rows = [
            {
                "id": sentence_id(message.thread_id, message.id, start),
                "thread_id": message.thread_id,
                "message_id": message.id,
                "start": start,
                "end": end,
                "text": message.text[start:end],
            }
            for unit in batch.units
            for message in unit.new
            for start, end in spans[message.text]
        ]
        return pa.Table.from_pylist(rows, self.schema)

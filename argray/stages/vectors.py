"""Sentences to vectors."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from argray.stages.base import Batch, Lazy, Stage
from argray.stages.sentences import spans_by_text
from argray.tasks.pairs.data.mining import Exchange, exchanges
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.ranker.documents import Embedded

_CHARACTERS_AT_ONCE = 200_000


def exchanges_in_parts(batch: Batch) -> Iterator[list[Exchange]]:
    """Yield parents with their replies, in parts that bound the memory and still batch well."""
    some, characters = list[Exchange](), 0
    for unit in batch.units:
        some += exchanges(unit)
        characters += sum(len(message.text) for message in unit.messages.values())
        if some and characters >= _CHARACTERS_AT_ONCE:
            yield some
            some, characters = [], 0
    if some:
        yield some


class Vectors(Stage):
    """Embeds the sentences of each text of an exchange, and joins their vectors end to end."""

    name = "vectors"
    needs = ("split",)
    schema = pa.schema({"text": pa.large_string(), "vectors": pa.large_list(pa.float32())})
    stored = False

    def __init__(self, linker: Lazy[Linker], key: Sequence[str], accelerated: bool) -> None:
        self.linker, self.key, self.accelerated = linker, key, accelerated

    def __call__(self, batch: Batch) -> pa.Table:
        spans, vectors = spans_by_text(batch), dict[str, np.ndarray]()
        for some in exchanges_in_parts(batch):
            texts = dict.fromkeys(
                message.text for row in some for message in row if message.text not in vectors
            )
            sentences = [[text[start:end] for start, end in spans[text]] for text in texts]
            vectors |= zip(texts, map(np.ravel, self.linker.model.embedder.in_groups(sentences)), strict=True)
        return pa.table([list(vectors), list(vectors.values())], schema=self.schema)


def embedded_by_text(batch: Batch) -> dict[str, Embedded]:
    """Return the sentence spans and sentence vectors of each text in the batch."""
    spans, table = spans_by_text(batch), batch["vectors"]
    return {
        text: Embedded(spans[text], flat.values.to_numpy().reshape(len(spans[text]) or 1, -1))
        for text, flat in zip(table["text"].to_pylist(), table["vectors"], strict=True)
    }

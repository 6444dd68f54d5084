"""Keeping each sentence's vector, so that the index need not embed it again."""

import numpy as np
import pyarrow as pa

from argray.claims.settings import EMBEDDINGS
from argray.stages.base import Batch, Lazy, Stage
from argray.stages.vectors import embedded_by_text
from argray.tasks.pairs.linker import Linker


class Embeddings(Stage):
    """Stores a vector for each row of `sentences`, and embeds only those that `vectors` lacks."""

    name = EMBEDDINGS
    needs = ("split", "sentences", "vectors")
    schema = pa.schema({"sentence_id": pa.string(), "vector": pa.large_list(pa.float16())})

    def __init__(self, linker: Lazy[Linker], accelerated: bool) -> None:
        self.linker, self.accelerated = linker, accelerated

    def __call__(self, batch: Batch) -> pa.Table:
        known = {
            text[start:end]: vector
            for text, (spans, vectors) in embedded_by_text(batch).items()
            for (start, end), vector in zip(spans, vectors, strict=False)
        }
        texts = batch["sentences"]["text"].to_pylist()
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known |= zip(new, self.linker.model.embedder(new), strict=True)
        vectors = [known[text].astype(np.float16) for text in texts]
        return pa.table([batch["sentences"]["id"], vectors], schema=self.schema)

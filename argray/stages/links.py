"""Each paragraph of a reply to what it answers."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from argray.stages.base import Batch, Lazy, Stage
from argray.stages.sentences import sentence_id, spans_by_text, texts_by_id
from argray.stages.vectors import embedded_by_text, exchanges_in_parts
from argray.tasks.pairs import links_table
from argray.tasks.pairs.linker import Linker


class Targets(Stage):
    """Runs the pair model. A reader gives the stances in the same pass, which `Stance` takes up."""

    name = "targets"
    needs = ("split", "vectors")
    schema = pa.schema([*links_table.SCHEMA, ("stance_logits", pa.list_(pa.float64()))])
    stored = False
    key = ("doubt",)

    def __init__(self, linker: Lazy[Linker], cross_encodes: bool) -> None:
        self.linker, self.accelerated = linker, cross_encodes

    def __call__(self, batch: Batch) -> pa.Table:
        embedded = embedded_by_text(batch)
        parts = (
            links_table.link_rows(some, self.linker.model, embedded) for some in exchanges_in_parts(batch)
        )
        return pa.Table.from_pylist([row for rows in parts for row in rows], self.schema)


class Links(Stage):
    name = "links"
    needs = ("split", "targets")
    schema = pa.schema(
        [*links_table.SCHEMA, ("id", pa.string()), ("sentence_id", pa.string()), ("candidates", pa.int64())]
    )
    version = 2
    counted_by = ("source", "scope")

    def __call__(self, batch: Batch) -> pa.Table:
        return self.with_ids(batch["targets"].to_pylist(), batch)

    @classmethod
    def with_ids(cls, rows: Iterable[dict[str, Any]], batch: Batch) -> pa.Table:
        """Build the `links` table, giving each row its id and that of the sentence that it answers."""
        spans, found = spans_by_text(batch), []
        starts = {key: [start for start, _ in spans[text]] for key, text in texts_by_id(batch).items()}
        for row in rows:
            thread, parent = row["thread_id"], row["parent_id"]
            its = starts[thread, parent]
            place = max(0, bisect_right(its, row["parent_start"]) - 1)
            ids = {
                "id": f"{thread}/{row['comment_id']}@{row['reply_start']}",
                "sentence_id": sentence_id(thread, parent, its[place]) if its else None,
                "candidates": len(its),
            }
            found.append(row | ids)
        return pa.Table.from_pylist(found, cls.schema)

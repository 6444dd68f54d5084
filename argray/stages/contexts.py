"""Five-way rows to their contexts' blocks, with the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from argray.ace.embed import Embedder
from argray.ace.extract import extract
from argray.ace.select import select
from argray.ace.settings import AceSettings
from argray.corpus.messages import Message
from argray.stages.base import Batch, Stage
from argray.tasks.pairs.data.rows import FiveWay


@dataclass(frozen=True)
class FiveWayShard:
    name: str
    rows: Sequence[FiveWay]

    @property
    def size(self) -> int:
        return len(self.rows)

    def tables(self) -> dict[str, pa.Table]:
        """Return the shard's input table, with a row for each quotation and reply and its context."""
        sides = []
        for row in self.rows:
            texts = {"quotation": (row.quotation, row.quotation_context)}
            texts |= {
                f"reply_{n}": (candidate.reply, candidate.context)
                for n, candidate in enumerate(row.candidates)
            }
            sides += [
                {"id": row.id, "selection": row.selection, "side": side, "argument": text, "context": context}
                for side, (text, context) in texts.items()
            ]
        return {"sides": pa.Table.from_pylist(sides, pa.schema(dict.fromkeys(sides[0], pa.string())))}

    def messages(self) -> list[Message]:
        return []


class Contexts(Stage):
    name = "contexts"
    schema = pa.schema(
        dict.fromkeys(["id", "side"], pa.string())
        | dict.fromkeys(["block", "start", "end"], pa.int64())
        | {"text": pa.string(), "similarity": pa.float32(), "selected": pa.bool_()}
    )
    key = (*AceSettings.model_fields, "precision", "seed")
    accelerated = True

    def __init__(self, embedder: Embedder, settings: AceSettings, seed: int) -> None:
        self.embedder, self.settings, self.seed = embedder, settings, seed

    def __call__(self, batch: Batch) -> pa.Table:
        sides, settings, rows = batch["sides"].to_pylist(), self.settings, []
        asked = [(side["argument"], side["context"]) for side in sides]
        for side, found in zip(sides, extract(self.embedder, asked, settings.block_tokens), strict=True):
            seed = f"{self.seed} {side['id']} {side['side']}"
            kept = select(found.similarities, settings.blocks, side["selection"] or settings.selection, seed)
            rows += [
                side
                | {"block": block, "start": start, "end": end, "text": found.blocks.text(block)}
                | {"similarity": found.similarities[block], "selected": block in kept}
                for block, (start, end) in enumerate(found.blocks.spans)
            ]
        return pa.Table.from_pylist(rows, self.schema)

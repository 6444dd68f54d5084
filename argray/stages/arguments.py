"""Each message to its main argument, with its validity and novelty."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from argray.pairs.linker import Linker
from argray.stages.base import Batch, Lazy, Stage
from argray.valnov.arguments import SCHEMA, argument_rows


class Arguments(Stage):
    """The pair model's embedder finds the conclusion and its premise."""

    name = "arguments"
    schema = SCHEMA
    accelerated = True

    def __init__(self, assessor: Lazy[Any], linker: Lazy[Linker], key: Sequence[str]) -> None:
        self.assessor, self.linker, self.key = assessor, linker, key

    def __call__(self, batch: Batch) -> pa.Table:
        models = self.assessor.model, self.linker.model.embedder
        rows = [row for unit in batch.units for row in argument_rows(unit.title, unit.new, *models)]
        return pa.Table.from_pylist(rows, self.schema)

"""Each message to its main argument, with its validity and novelty."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa

from argray.stages.base import Batch, Lazy, Stage
from argray.tasks.pairs.linker import Linker
from argray.tasks.valnov.arguments import SCHEMA, ArgumentFinder, argument_rows
from argray.tasks.valnov.builtin.conclusion import ConclusionPicker
from argray.tasks.valnov.decisions import Scorer


class Arguments(Stage):
    """The picker finds the conclusion, and the pair model's embedder its premise."""

    name = "arguments"
    schema = SCHEMA
    accelerated = True

    def __init__(
        self,
        classifier: Lazy[Scorer],
        picker: Lazy[ConclusionPicker],
        linker: Lazy[Linker],
        key: Sequence[str],
    ) -> None:
        self.classifier, self.picker, self.linker, self.key = classifier, picker, linker, key

    @cached_property
    def finder(self) -> ArgumentFinder:
        return ArgumentFinder(self.linker.model.embedder, self.picker.model)

    def __call__(self, batch: Batch) -> pa.Table:
        models = self.classifier.model, self.finder
        rows = [row for unit in batch.units for row in argument_rows(unit.title, unit.new, *models)]
        return pa.Table.from_pylist(rows, self.schema)

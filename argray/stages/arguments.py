"""Each message to its main argument, with its validity and novelty."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa

from argray.ace.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from argray.stages.base import Batch, Lazy, Stage
from argray.tasks.pairs.linker import Linker
from argray.tasks.valnov.arguments import SCHEMA, ArgumentFinder, argument_rows
from argray.tasks.valnov.builtin.conclusion import ConclusionModel
from argray.tasks.valnov.decisions import Scorer


def _has_default_vectors(linker: Linker) -> bool:
    """Whether the linker's embedder is the default one, or was fitted to give the same vectors."""
    built_in = linker.embedder.settings.embedder in (DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER)
    return built_in and linker.ranker.reads_vectors


class Arguments(Stage):
    """The pair model's embedder finds the conclusion and its premise."""

    name = "arguments"
    schema = SCHEMA
    accelerated = True

    def __init__(self, classifier: Lazy[Scorer], linker: Lazy[Linker], key: Sequence[str]) -> None:
        self.classifier, self.linker, self.key = classifier, linker, key

    @cached_property
    def finder(self) -> ArgumentFinder:
        """Build what picks out each message's conclusion and premise."""
        linker = self.linker.model
        return ArgumentFinder(linker.embedder, ConclusionModel.load(_has_default_vectors(linker)))

    def __call__(self, batch: Batch) -> pa.Table:
        models = self.classifier.model, self.finder
        rows = [row for unit in batch.units for row in argument_rows(unit.title, unit.new, *models)]
        return pa.Table.from_pylist(rows, self.schema)

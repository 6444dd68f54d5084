"""What the recipes share that move `builtin`'s ranker to another embedder, which imitates its own."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.corpus.text.sentences import all_sentence_spans
from argray.files import cache_folder, digest_files
from argray.models.graphs import Arrays
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.data.rows import Labelled
from argray.tasks.pairs.model import FITTED_FILE
from argray.tasks.pairs.ranker.documents import Embedded, read_documents
from argray.tasks.pairs.ranker.fitting.corpus import Labels
from argray.tasks.pairs.ranker.fitting.examples import examples_of, scaling_of
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.task import PairTask
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import map_here

Item = TypeVar("Item")

RUNTIME = InferenceSettings(threads=1)


def cached_embedder(settings: EmbedderSettings | None = None) -> Embedder:
    return SharedEmbedder(settings or EmbedderSettings(), RUNTIME, map_here, cache_folder() / "pairs")


def first_threads(by_thread: Iterable[tuple[str, Item]], count: int) -> list[Item]:
    """Return so many items, of whole threads in an order that has nothing to do with their subjects."""

    def place(item: tuple[str, Item]) -> tuple[int, str]:
        return int(hashlib.md5(item[0].encode()).hexdigest(), 16) % 1000, item[0]

    return [item for _, item in sorted(by_thread, key=place)[:count]]


def sentences_of(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(text[a:b] for text in texts for a, b in all_sentence_spans(text)))


def texts_of(rows: Iterable[Labelled]) -> list[str]:
    return list(dict.fromkeys(text for row in rows for text in (row.parent, row.comment)))


def _scaling(rows: Sequence[Labelled], embedder: Embedder, ranker: Ranker) -> Arrays:
    documents = read_documents(texts_of(rows), embedder, ranker.idf)
    return scaling_of(examples_of(rows, documents, ranker.lexicon))


def moved_to(embedder: Embedder, ranker: Ranker, rows: Sequence[Labelled]) -> Ranker:
    """Rescale the ranker, so that each feature reaches its networks with the mean and spread it had."""
    old, new, scaling = _scaling(rows, cached_embedder(), Ranker.load()), _scaling(rows, embedder, ranker), {}
    for table in {name.partition(".")[0] for name in ranker.scaling}:
        centre, scale = f"{table}.centre", f"{table}.scale"
        stretch = new[scale] / old[scale]
        scaling[scale] = ranker.scaling[scale] * stretch
        scaling[centre] = new[centre] - (old[centre] - ranker.scaling[centre]) * stretch
    return replace(ranker, scaling=scaling)


class MovedPairTask(PairTask):
    """It starts from the fitted embedder and the rescaled ranker that lie beside its training files."""

    @property
    def fitted(self) -> Path:
        return Path(self.config.train[0]).with_name(FITTED_FILE)

    def prepared_from(self) -> dict[str, Any]:
        start = digest_files([self.fitted, *sorted(self.fitted.parent.glob("ranker.*"))])
        return super().prepared_from() | {"start": start}

    def starting_ranker(self, train: Labels, embedded: Mapping[str, Embedded], embedder: Embedder) -> Ranker:
        return Ranker.load(self.fitted.parent)

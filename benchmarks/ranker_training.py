"""Training a ranker in this process, for the benchmarks that compare ways of doing so."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.files import cache_folder
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.benchmarks.marks import is_right
from argray.tasks.pairs.data.rows import Unquoted
from argray.tasks.pairs.ranker.fitting.corpus import Labels, LinkCorpus
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.tasks.pairs.task import PairTask
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.task import Prepared


def default_embedder() -> Embedder:
    return SharedEmbedder(
        EmbedderSettings(), InferenceSettings(threads=1), map_here, cache_folder() / "pairs"
    )


def trained(corpus: LinkCorpus, labels: Labels, **settings: Any) -> LinkCorpus:
    """Return the corpus with its ranker trained on the quoted and the unquoted links, as `train` would."""
    task = PairTask(TrainPairsConfig(cross_encoder=False, **settings))
    trainer = Trainer(task, Prepared([], [], replace(corpus, train=labels)))
    trainer.fit_phase()
    trainer.next_phase()
    return trainer.prepared.shared.after(trainer.fit_phase().best_weights)


def marks(corpus: LinkCorpus, rows: Sequence[Unquoted]) -> np.ndarray:
    """Return whether the corpus's ranker is right on each row."""
    links = zip(rows, map(corpus.ranker.predict, corpus.shortlists(rows)), strict=True)
    return np.array([is_right(row, link.passage[0], link.scope) for row, link in links])

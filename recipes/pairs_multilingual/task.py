"""How `builtin-multilingual` departs from the training of other pair models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from argray.ace.embed import Embedder, unit
from argray.tasks.pairs.ranker.documents import Document
from argray.tasks.pairs.ranker.features import cues
from argray.tasks.pairs.ranker.features.word_matches import Lexicon
from argray.tasks.pairs.ranker.fitting.corpus import LinkCorpus
from argray.tasks.pairs.ranker.fitting.examples import Example, balanced, examples_of
from argray.tasks.pairs.ranker.fitting.phases import Schedule, UnquotedPhase
from argray.training.mapper import Mapper
from recipes.pairs.other_embedder import RUNTIME, MovedPairTask, cached_embedder


class Projected(Embedder):
    """The multilingual embedder, whose vectors are cached from before the projection."""

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return unit(cached_embedder(self.settings)(texts) @ self._map["weight"] + self._map["bias"])


def _as_if_foreign(document: Document) -> Document:
    """Return what is left of an English text when none of its words is known."""
    surface = document.surface * ~np.char.startswith(cues.SURFACE_NAMES, "opens_")
    return replace(document, classes=0 * document.classes, openings=0 * document.openings, surface=surface)


class AnyLanguagePhase(UnquotedPhase):
    """Each label is seen twice, so that the ranker does not lean on features that only English has."""

    def labelled(self, corpus: LinkCorpus) -> list[Example]:
        rows, lexicon = corpus.train.unquoted, corpus.ranker.lexicon
        foreign = {text: [*map(_as_if_foreign, parts)] for text, parts in corpus.documents.items()}
        no_words = Lexicon(np.array([-1]), lexicon.vectors[:1])
        return balanced(examples_of(rows, corpus.documents, lexicon) + examples_of(rows, foreign, no_words))


class MultilingualTask(MovedPairTask):
    def embedder(self, mapper: Mapper, cache: Path) -> Embedder:
        return Projected(self.config, RUNTIME, self.fitted)

    def phases(self) -> list[AnyLanguagePhase]:
        return [AnyLanguagePhase(self.config, Schedule(1, 5e-4, 32))]

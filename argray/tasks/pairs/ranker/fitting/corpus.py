"""The labelled rows with their vectors and a ranker, from which each phase of training makes its examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import torch

from argray.ace.embed import Embedder
from argray.corpus.text.sentences import paragraph_spans
from argray.models.layers import arrays_of
from argray.tasks.pairs.benchmarks.marks import as_reply
from argray.tasks.pairs.data.reading import AnyRow, both_kinds
from argray.tasks.pairs.data.rows import FiveWay, Labelled, Link, Unquoted
from argray.tasks.pairs.data.stances import StanceRow
from argray.tasks.pairs.linker import answer_rows, five_way_arguments, shortlists
from argray.tasks.pairs.ranker.documents import Document, Documents, Embedded, documents_of
from argray.tasks.pairs.ranker.features.lexical import count_idf
from argray.tasks.pairs.ranker.features.word_matches import Lexicon
from argray.tasks.pairs.ranker.fitting.examples import examples_of, scaling_of
from argray.tasks.pairs.ranker.network import PerceptronNetwork, RankerNetwork
from argray.tasks.pairs.ranker.outputs import Shortlist
from argray.tasks.pairs.ranker.perceptron import Perceptron
from argray.tasks.pairs.ranker.ranker import FEATURES, Ranker
from argray.training.task import Weights

_MEMBERS, _ROWS_FOR_SCALING = 3, 4000


class Labels(NamedTuple):
    quoted: list[Link]
    unquoted: list[Unquoted]
    five_way: list[FiveWay]
    stances: Sequence[StanceRow] = ()

    @classmethod
    def of(cls, rows: Sequence[AnyRow | StanceRow], seed: int) -> Self:
        """Sort labelled rows into their kinds."""
        quoted, five_way = both_kinds([row for row in rows if not isinstance(row, StanceRow)], seed)
        five_way.sort(key=lambda row: (row.thread, row.quotation_context))  # so that features are reused
        unquoted = [row for row in rows if isinstance(row, Unquoted)]
        return cls(quoted, unquoted, five_way, [row for row in rows if isinstance(row, StanceRow)])

    @property
    def links(self) -> list[Labelled]:
        return [*self.quoted, *self.unquoted]

    def texts(self) -> list[str]:
        """Return every parent, comment and context of the rows, for embedding."""
        pairs = (pair for row in self.five_way for pair in five_way_arguments(row))
        contexts = [argument.context for pair in pairs for argument in pair]
        return [text for row in self.links for text in (row.parent, row.comment)] + contexts


@dataclass(frozen=True)
class LinkCorpus:
    train: Labels
    dev: Labels
    embedded: Mapping[str, Embedded]
    ranker: Ranker
    _documents: dict[str, list[Document]] = field(default_factory=dict)
    """Each worker fills this once for all the phases, so that only the vectors are stored and sent."""

    @property
    def documents(self) -> Documents:
        """Return each text's documents for the ranker, which are built on first use."""
        if not self._documents:
            self._documents.update(documents_of(self.embedded, self.ranker.idf))
        return self._documents

    def after(self, weights: Weights) -> Self:
        """Return the corpus with the ranker that these trained weights make."""
        arrays = {name: tensor.numpy() for name, tensor in weights.items()}
        return replace(self, ranker=self.ranker.with_weights(arrays))

    def shortlists(self, rows: Sequence[Labelled]) -> list[Shortlist]:
        """Rank the parent's sentences for each row's labelled paragraph."""
        return [found for (found,) in shortlists(list(map(as_reply, rows)), self.documents, self.ranker)]

    def five_way_features(self, rows: Sequence[FiveWay]) -> list[np.ndarray]:
        return answer_rows(rows, self.documents, self.ranker)

    def five_way_scores(self, rows: Sequence[FiveWay]) -> list[np.ndarray]:
        return [self.ranker.answer(features) for features in self.five_way_features(rows)]


def untrained_ranker(
    labels: Labels, embedded: Mapping[str, Embedded], embedder: Embedder, seed: int, members: int = _MEMBERS
) -> Ranker:
    """Return a ranker of random weights, with the words and the scales of features that these rows have."""
    texts = set(labels.texts())
    idf = count_idf({text[a:b] for text in texts for a, b in paragraph_spans(text)})
    lexicon, rows = Lexicon.of(texts, embedder), labels.links[:: 1 + len(labels.links) // _ROWS_FOR_SCALING]
    sampled = {text: embedded[text] for row in rows for text in (row.parent, row.comment)}
    examples = examples_of(rows, documents_of(sampled, idf), lexicon)
    width = examples[0].exchange.sentence_vectors.shape[1]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed % (1 << 64))
        networks = [arrays_of(RankerNetwork(FEATURES, width)) for _ in range(members)]
        answer = Perceptron(**arrays_of(PerceptronNetwork(len(FEATURES["answer"]))))
    return Ranker(networks, scaling_of(examples), FEATURES, idf, lexicon, answer)

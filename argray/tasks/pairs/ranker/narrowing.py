"""Keeping the cost of a very long exchange in step with its length.

The ranker scores each paragraph against each sentence. Where those cells are too many, it reads a few
paragraphs at a time, against only the sentences that are most like them in meaning or in words.
"""

import functools
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array, vstack

from argray.ace.embed import unit
from argray.tasks.pairs.ranker.documents import (
    MOST_PARAGRAPHS,
    MOST_SENTENCES,
    Document,
    Paragraph,
    read_parts,
)
from argray.tasks.pairs.ranker.features.lexical import BUCKETS

MOST_CELLS = MOST_SENTENCES * MOST_PARAGRAPHS
"""An exchange with no more, and no more sentences in its parent than one document holds, is read whole."""
_SENTENCES_A_CELL = 4
"""This many of a comment's sentences cost about as much as a paragraph."""
_PARAGRAPHS_AT_ONCE, _CANDIDATES = 16, 64


def _words(document: Document) -> csr_array:
    """Return a TF-IDF row for each sentence."""
    bag = document.bags[0]
    places = bag.rows.astype(np.int32), bag.hashes[bag.columns] % BUCKETS
    return csr_array((bag.weights, places), (len(document.sentences), BUCKETS))


def _part(documents: Sequence[Document], chosen: np.ndarray, idf: np.ndarray) -> Document:
    """Return a document of some of a text's sentences, which `chosen` numbers through its documents."""
    ends = np.cumsum([len(document.sentences) for document in documents])
    places = ends.searchsorted(chosen, "right")
    rows = [(documents[place], row) for place, row in zip(places, chosen - ends[places], strict=True)]
    layout: list[Paragraph] = [
        (paragraph, [owner.sentences[row] for owner, row in some])
        for paragraph, some in groupby(rows, lambda at: at[0].paragraphs[at[0].paragraph_of[at[1]]])
    ]
    vectors = unit(np.array([owner.vectors[row] for owner, row in rows]))
    return next(read_parts([(documents[0].text, layout, vectors)], idf))


class _SentenceIndex:
    def __init__(self, parents: Sequence[Document]) -> None:
        self.vectors = unit(np.concatenate([parent.vectors for parent in parents]))
        words = vstack([_words(parent) for parent in parents])
        lengths = np.sqrt(words.power(2).sum(1)).clip(min=1e-6)
        self.words = csr_array((words / lengths[:, None]).T)

    def candidates(self, comment: Document) -> np.ndarray:
        """Choose the parent's sentences worth ranking: the first, and those most like each paragraph."""
        views = comment.vectors @ self.vectors.T, (_words(comment) @ self.words).toarray()
        scores = np.vstack([np.add.reduceat(view, comment.firsts) for view in views])
        best = np.argpartition(-scores, _CANDIDATES - 1)[:, :_CANDIDATES]
        order = np.argsort(-np.take_along_axis(scores, best, 1), kind="stable")
        ranked = np.take_along_axis(best, order, 1).T.ravel().tolist()
        return np.sort(list(dict.fromkeys([0, *ranked]))[:_CANDIDATES])


class Narrower:
    def __init__(self, idf: np.ndarray) -> None:
        self.idf = idf
        self._index = functools.lru_cache(maxsize=4)(_SentenceIndex)

    def pairs(
        self, parents: Sequence[Document], comments: Sequence[Document]
    ) -> Iterator[tuple[Document, Document]]:
        """Yield the parts of a parent and of its comment that the ranker must read together."""
        width = sum(len(parent.sentences) for parent in parents)
        height = sum(max(len(part.paragraphs), len(part.sentences) / _SENTENCES_A_CELL) for part in comments)
        if width <= _CANDIDATES or (width <= MOST_SENTENCES and width * height <= MOST_CELLS):
            yield from ((parent, comment) for comment in comments for parent in parents)
            return
        for comment in comments:
            turns = comment.paragraph_of // _PARAGRAPHS_AT_ONCE
            for turn in range(turns[-1] + 1):
                some = _part([comment], np.flatnonzero(turns == turn), self.idf) if turns[-1] else comment
                yield _part(parents, self._index(tuple(parents)).candidates(some), self.idf), some

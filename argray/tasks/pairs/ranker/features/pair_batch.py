"""Many comments and their parents end to end, so that a feature is one array operation for them all.

A row is a paragraph of a comment, a column is a sentence of its parent, and a cell is one against the other.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from argray.models.segments import sums
from argray.tasks.pairs.ranker.documents import Document
from argray.tasks.pairs.ranker.features.lexical import Bag
from argray.tasks.pairs.ranker.outputs import ReplyPair

_MOST_SENTENCES, _MOST_PAIRS = 512, 30_000
"""A batch's limits: on its comments' sentences, and on those times the longest parent's sentences."""


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Return the offset of each run, when runs of these sizes lie end to end."""
    return sizes.cumsum() - sizes


def spread(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the group of each member of groups of these sizes, and its place there."""
    groups = np.arange(len(sizes)).repeat(sizes)
    return groups, np.arange(len(groups)) - starts_of(sizes)[groups]


def neighbour(values: np.ndarray, step: int | np.ndarray, present: np.ndarray) -> np.ndarray:
    """Return the value that lies `step` further along the last axis, or 0 where there is none."""
    return values.take(np.arange(len(present)) + step * present, axis=-1) * present


class Terms(NamedTuple):
    """A bag of each document. Terms are in order of document and hash, and uses of term and sentence."""

    documents: np.ndarray
    hashes: np.ndarray
    idf: np.ndarray
    sentences: np.ndarray
    """This field and those after it have an entry for each use of a term."""
    terms: np.ndarray
    weights: np.ndarray
    is_new: np.ndarray
    """Whether it is the term's first in its paragraph."""


class Stack:
    """Documents end to end. Sentences and paragraphs are numbered through.

    `sizes` and `heights` count each document's sentences and paragraphs. `of_sentence` and `of_paragraph`
    say which document one is in, and `place` and `turn` where it stands there.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        def joined(field: str) -> np.ndarray:
            return np.concatenate([getattr(document, field) for document in documents])

        self.documents = documents
        self.sizes = np.array([len(document.sentences) for document in documents])
        self.heights = np.array([len(document.paragraphs) for document in documents])
        self.starts = starts_of(self.sizes)
        self.of_sentence, self.place = spread(self.sizes)
        self.of_paragraph, self.turn = spread(self.heights)
        self.paragraph_of = joined("paragraph_of") + starts_of(self.heights)[self.of_sentence]
        self.paragraph_sizes = np.bincount(self.paragraph_of)
        self.firsts = starts_of(self.paragraph_sizes)
        self.has_before, self.has_after = self.turn > 0, self.turn < self.heights[self.of_paragraph] - 1
        self.vectors, self.classes, self.surface = map(joined, ("vectors", "classes", "surface"))
        self.openings = joined("openings")
        self.paragraph_vectors = sums(self.vectors, self.firsts)
        self.bags = [
            self._terms(bags) for bags in zip(*(document.bags for document in documents), strict=True)
        ]
        self.sentence_lengths, self.paragraph_lengths, self.lengths = self._lengths()

    def _terms(self, bags: Sequence[Bag]) -> Terms:
        """Join the documents' TF-IDF bags into one, with sentences and terms numbered through."""
        hashes, idf, rows, columns, weights = map(np.concatenate, zip(*bags, strict=True))
        counts, uses = np.array([(len(bag.hashes), len(bag.rows)) for bag in bags]).T
        sentences, terms = rows + self.starts.repeat(uses), columns + starts_of(counts).repeat(uses)
        is_new = np.diff(terms << 32 | self.paragraph_of[sentences], prepend=-1) != 0
        return Terms(np.arange(len(bags)).repeat(counts), hashes, idf, sentences, terms, weights, is_new)

    def _lengths(self) -> list[np.ndarray]:
        """Return the norm of each sentence, paragraph and document, in the embedding and in each bag."""
        wholes = sums(self.vectors, self.starts)
        squares = [[np.vecdot(rows, rows)] for rows in (self.vectors, self.paragraph_vectors, wholes)]
        for bag in self.bags:
            parts = (
                (bag.sentences, bag.weights),
                (
                    self.paragraph_of[bag.sentences[bag.is_new]],
                    np.bincount(bag.is_new.cumsum() - 1, bag.weights),
                ),
                (bag.documents, np.bincount(bag.terms, bag.weights)),
            )
            for found, (groups, weights) in zip(squares, parts, strict=True):
                found.append(np.bincount(groups, weights**2, len(found[0])))
        return [np.sqrt(np.array(square, dtype=np.float32).clip(min=1e-6)) for square in squares]


class PairBatch:
    """Reply pairs end to end. Neighbours that have the same parent share it."""

    def __init__(self, pairs: Sequence[ReplyPair]) -> None:
        runs = [(*key, len(list(some))) for key, some in groupby(pairs, lambda m: (m.parent, m.kind))]
        parents, kinds, counts = zip(*runs, strict=True)
        self.pairs, self.is_post = pairs, np.array(kinds) == "post"
        self.parents, self.comments = Stack(parents), Stack([pair.comment for pair in pairs])
        self.parent_of = np.arange(len(parents)).repeat(counts)
        """The number of each comment's parent."""
        self.first_replies = starts_of(np.array(counts))
        self.widths = self.parents.sizes[self.parent_of]
        self.row, self.place = spread(self.widths[self.comments.of_paragraph])
        self.comment = self.comments.of_paragraph[self.row]
        self.column = self.parents.starts[self.parent_of[self.comment]] + self.place

    def by_parent(self) -> Iterator[tuple[slice, slice]]:
        """Return each parent's sentences, and those of the comments on it."""
        theirs = _slices(self.parents.starts, len(self.parents.place))
        return zip(
            theirs, _slices(self.comments.starts[self.first_replies], len(self.comments.place)), strict=True
        )

    def places(self) -> Iterator[tuple[slice, slice, slice]]:
        """Return where each pair's cells, parent sentences and paragraphs lie in the batch's arrays."""
        heights, columns = self.comments.heights, _slices(self.parents.starts, len(self.parents.place))
        return zip(
            _slices(starts_of(heights * self.widths), len(self.row)),
            [columns[parent] for parent in self.parent_of.tolist()],
            _slices(starts_of(heights), len(self.comments.turn)),
            strict=True,
        )


def _slices(starts: np.ndarray, end: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise([*starts.tolist(), end])]


def in_batches(pairs: Iterable[ReplyPair]) -> Iterator[PairBatch]:
    """Yield the pairs in their order, and few enough at once to stay in the processor's cache."""
    waiting: list[ReplyPair] = []
    sentences = width = 0
    for pair in pairs:
        ours, theirs = len(pair.comment.sentences), len(pair.parent.sentences)
        sentences, width = sentences + ours, max(width, theirs)
        if waiting and (sentences > _MOST_SENTENCES or sentences * width > _MOST_PAIRS):
            yield PairBatch(waiting)
            waiting, sentences, width = [], ours, theirs
        waiting.append(pair)
    if waiting:
        yield PairBatch(waiting)

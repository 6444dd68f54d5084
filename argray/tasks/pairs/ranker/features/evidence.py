"""How well each paragraph matches each sentence of its parent: the features of `names.EVIDENCE`.

A view is the embedding or one of the bags of terms. Arrays have the views, or the features, first.
"""

import numpy as np
from scipy.sparse import csr_array

from argray.tasks.pairs.ranker.features.pair_batch import PairBatch, Terms, neighbour, spread, starts_of


class _Shared:
    """The terms of one kind that each comment shares with its own parent."""

    def __init__(self, at: PairBatch, ours: Terms, theirs: Terms) -> None:
        self.at, self.theirs = at, theirs
        known = np.append(theirs.documents << 32 | theirs.hashes, 1 << 62)
        asked = at.parent_of[ours.documents] << 32 | ours.hashes
        places = known.searchsorted(asked)
        kept = np.flatnonzero((known[places] == asked)[ours.terms])
        self.sentences, self.terms, self.weights, self.is_new = (field[kept] for field in ours[3:])
        self.in_parent = places[self.terms]
        self.holders = np.bincount(theirs.terms)

    def _times(self, ours: csr_array, weights: np.ndarray) -> np.ndarray:
        """Multiply by the parents' terms, into a column for each place in a parent."""
        parents = self.at.parents
        layout = parents.place[self.theirs.sentences], np.append(0, self.holders.cumsum())
        return (ours @ csr_array((weights, *layout), (len(self.holders), parents.sizes.max()))).toarray()

    def products(self) -> np.ndarray:
        """Return the product of each sentence of a comment with each sentence of its parent."""
        shape = len(self.at.comments.place), len(self.holders)
        return self._times(
            csr_array((self.weights, (self.sentences, self.in_parent)), shape), self.theirs.weights
        )

    def pointing(self) -> np.ndarray:
        """Return for each cell how strongly the opening and the paragraph point at its sentence.

        A term that only one sentence of the parent holds points at that sentence.
        """
        comments = self.at.comments
        sentences, terms, in_parent = (
            field[self.is_new] for field in (self.sentences, self.terms, self.in_parent)
        )
        rows, height = comments.paragraph_of[sentences], len(comments.turn)
        opens, shares = sentences == comments.firsts[rows], 1 / np.sqrt(np.bincount(terms)[terms])
        places = np.append(rows[opens], rows + height), np.append(in_parent[opens], in_parent)
        ours = csr_array((np.append(shares[opens], shares), places), (2 * height, len(self.holders)))
        found = self._times(ours, (self.theirs.idf / self.holders)[self.theirs.terms])
        return found.reshape(2, height, -1)[:, self.at.row, self.at.place]


def _eased(cosines: np.ndarray) -> np.ndarray:
    """Take the square root of the lexical cosines in place, since they crowd near zero."""
    np.sqrt(cosines[..., 1:, :], out=cosines[..., 1:, :])
    return cosines


def _to_parts(at: PairBatch, shared: list[_Shared]) -> tuple[np.ndarray, np.ndarray]:
    """Return products of the comments' sentences with passages of the parent, which are at unit length.

    First with each sentence and with its paragraph, in order of cell and then of the comment's sentence.
    Then with the whole.
    """
    parents, comments = at.parents, at.comments
    widths, parent_of = at.widths[comments.of_sentence], at.parent_of[comments.of_sentence]
    ours, place = spread(widths)
    theirs = parents.starts[parent_of[ours]] + place
    embedding = [(comments.vectors[some] @ parents.vectors[own].T).ravel() for own, some in at.by_parent()]
    products = np.array([np.concatenate(embedding), *(terms.products()[ours, place] for terms in shared)])

    part, starts = parents.paragraph_of[theirs], starts_of(widths)
    opens = parents.firsts[part] == theirs
    sums = (
        np.add.reduceat(products, np.flatnonzero(opens), axis=1) / parents.paragraph_lengths[:, part[opens]]
    )
    cell, nth = spread(comments.paragraph_sizes[at.row])
    order = starts[comments.firsts[at.row[cell]] + nth] + at.place[cell]
    to_sentence = products.take(order, axis=1) / parents.sentence_lengths.take(at.column[cell], axis=1)
    to_paragraph = sums.take(opens.cumsum()[order] - 1, axis=1)
    to_whole = np.add.reduceat(products, starts, axis=1) / parents.lengths[:, parent_of]
    return np.array([to_sentence, to_paragraph]), to_whole


def evidence(at: PairBatch) -> list[np.ndarray]:
    """Compute the match features of each (paragraph, parent sentence) cell, a row for each feature."""
    comments, row = at.comments, at.row
    shared = [_Shared(at, *bags) for bags in zip(comments.bags, at.parents.bags, strict=True)]
    to_parts, to_whole = _to_parts(at, shared)

    sizes = comments.paragraph_sizes[row]
    (cell, nth), starts = spread(sizes), starts_of(sizes)
    alone = to_parts / comments.sentence_lengths.take(comments.firsts[row[cell]] + nth, axis=1)
    sums = np.add.reduceat(to_parts, starts, axis=2)
    replies = [
        alone.take(starts, axis=2),
        sums / comments.paragraph_lengths.take(row, axis=1),
        np.maximum.reduceat(alone, starts, axis=2),
    ]
    to_sentence, to_paragraph = np.concatenate([_eased(cosines) for cosines in replies], axis=1)
    # The embedding and the lexical view, of the reply's first sentence and of its paragraph.
    brief = np.concatenate([to_sentence[[0, 4]], (to_sentence[[1, 5]] + to_sentence[[2, 6]]) / 2])
    whole, width = brief[1::2], at.widths[at.comment]

    column = starts_of(at.widths)[at.comment] + at.place
    downwards, tops = np.argsort(column, kind="stable"), starts_of(comments.heights.repeat(at.widths))

    def over_the_comment(how: np.ufunc, values: np.ndarray) -> np.ndarray:
        return how.reduceat(values.take(downwards, axis=1), tops, axis=1).take(column, axis=1)

    best_sentence = np.maximum.reduceat(brief, np.flatnonzero(at.place == 0), axis=1)
    opening = to_whole[:1, comments.firsts] / comments.sentence_lengths[:1, comments.firsts]
    paragraph = _eased(np.add.reduceat(to_whole, comments.firsts, axis=1) / comments.paragraph_lengths)
    comment = _eased(np.add.reduceat(to_whole, comments.starts, axis=1) / comments.lengths)
    return [
        to_sentence,
        to_paragraph,
        neighbour(brief, -1, at.place > 0),
        neighbour(brief, 1, at.place < width - 1),
        *(np.log1p(terms.pointing()) for terms in shared[:2]),
        brief - best_sentence.take(row, axis=1),
        brief - over_the_comment(np.maximum, brief),
        neighbour(whole, -width, comments.has_before[row]),
        neighbour(whole, width, comments.has_after[row]),
        _eased(over_the_comment(np.add, sums[0, :3]) / comments.lengths[:3].take(at.comment, axis=1)),
        comment[:3].take(at.comment, axis=1),
        np.concatenate([opening, paragraph[:3]]).take(row, axis=1),
    ]

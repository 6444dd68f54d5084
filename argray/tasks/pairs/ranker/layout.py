"""Exchanges end to end with no padding, and the arrays of indices that say which rows belong together."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from argray.tasks.pairs.ranker.features.exchange import ExchangeFeatures
from argray.tasks.pairs.ranker.features.pair_batch import spread, starts_of


class CellLayout(NamedTuple):
    """A row is a paragraph of a comment, a column is a sentence of its parent, and a cell is one of each.

    The fields are NumPy arrays, or tensors inside the network. From `row` on, they have an entry a cell.
    """

    of_row: Any
    """The exchange that each row is in."""
    of_column: Any
    has_before: Any
    """1 for each row that follows another of its comment, else 0."""
    has_after: Any
    row: Any
    column: Any
    place: Any
    """Where the cell's sentence stands in the parent."""
    width: Any
    """How many sentences the parent has."""
    block: Any
    """The cells of one row that lie in one paragraph of the parent share this number."""

    @classmethod
    def of(cls, exchanges: Sequence[ExchangeFeatures]) -> Self:
        """Compute the index arrays that say which paragraph and sentence each cell belongs to."""
        heights, widths = np.array([exchange.cells.shape[:2] for exchange in exchanges]).T
        (of_row, turn), (of_column, _) = spread(heights), spread(widths)
        has_before, has_after = np.array([turn > 0, turn < heights[of_row] - 1], dtype=np.int64)
        row, place = spread(widths[of_row])
        column = starts_of(widths)[of_row][row] + place
        paragraph = np.concatenate([exchange.paragraph_of for exchange in exchanges])[column]
        block = ((place == 0) | (np.diff(paragraph, prepend=0) != 0)).cumsum() - 1
        return cls(of_row, of_column, has_before, has_after, row, column, place, widths[of_row][row], block)

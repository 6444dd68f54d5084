"""The link model's network. One definition runs on NumPy for scoring, and on torch for training.

Exchanges lie end to end with no padding, and arrays of indices say which rows belong together.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from argray.tasks.pairs.ranker.judgement import logit
from argray.tasks.pairs.ranker.signals.exchange import Exchange

Array = Any
"""NumPy's or torch's."""

_SIDE, _MATCH, _CELL, _STATE = 32, 24, 64, 48
_CONTEXT, _SUMMARY = 15, 6


def shapes(signals: Mapping[str, Sequence[str]], width: int) -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs. `width` is the embedder's."""
    return {
        "sentence": (len(signals["sentences"]), _SIDE),
        "sentence_vector": (width, _SIDE + _MATCH),
        "paragraph": (len(signals["paragraphs"]), _SIDE),
        "paragraph_vector": (2 * width, _SIDE + _MATCH),
        "main_hidden": (2 * _SIDE, _SIDE),
        "main": (_SIDE, 1),
        "cell": (len(signals["cells"]) + _MATCH, _CELL),
        "cell_sentence": (_SIDE + 2, _CELL),
        "cell_paragraph": (_SIDE, _CELL),
        "first": (_CELL, 1),
        "state": (2 * (_CELL + _SIDE), _STATE),
        "second_cell": (_CELL + _CONTEXT, _STATE),
        "second_state": (_STATE, _STATE),
        "second": (_STATE, 1),
        "scope_hidden": (3 * _STATE + _SIDE + _SUMMARY, _STATE),
        "scope": (3 * _STATE, 4),
    }


class NumpyOps:
    """The few operations that NumPy and torch spell differently. Training overrides them with torch's."""

    exp, log = np.exp, np.log

    def array(self, values: np.ndarray) -> Array:
        return values

    def numpy(self, values: Array) -> np.ndarray:
        return values

    def join(self, *parts: Array) -> Array:
        return np.concatenate(parts, axis=1)

    def take(self, values: Array, rows: np.ndarray) -> Array:
        return values.take(rows, axis=0)

    def total(self, values: Array, groups: np.ndarray) -> Array:
        """The sum of each group's rows. Groups count up from 0."""
        return np.add.reduceat(values, groups.searchsorted(np.arange(groups[-1] + 1)))

    def drop(self, values: Array, share: float) -> Array:
        return values


class Layout:
    """Where each cell lies. A row is a paragraph of a comment, and a column is a sentence of its parent."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        heights, widths = np.array([each.cells.shape[:2] for each in exchanges]).T
        self.of_row, self.of_column = (np.arange(len(each)).repeat(each) for each in (heights, widths))
        rows, sizes = np.arange(len(self.of_row)), widths[self.of_row]
        turn = rows - (heights.cumsum() - heights)[self.of_row]
        self.has_before, self.has_after = turn > 0, turn < heights[self.of_row] - 1
        self.before, self.after = rows - self.has_before, rows + self.has_after
        self.row = rows.repeat(sizes)
        self.place = np.arange(len(self.row)) - (sizes.cumsum() - sizes)[self.row]
        self.width = sizes[self.row]
        self.column = (widths.cumsum() - widths)[self.of_row][self.row] + self.place
        part = np.concatenate([each.paragraph_of for each in exchanges])[self.column]
        self.block = ((self.place == 0) | (np.diff(part, prepend=0) != 0)).cumsum() - 1
        """The cells of one row that lie in one paragraph of the parent."""

    def context(self, chances: np.ndarray) -> np.ndarray:
        """For each cell, what its neighbours and the comment's other paragraphs seem to answer."""
        cells, row = np.arange(len(chances)), self.row
        running = chances.cumsum(dtype=np.float64) - chances
        earlier = running - running[cells - self.place]
        has_left, has_right = self.place > 0, self.place < self.width - 1
        left, right = chances[cells - has_left] * has_left, chances[cells + has_right] * has_right
        own = np.array([chances, np.bincount(self.block, chances)[self.block], earlier, left, right])
        up, down = self.has_before[row], self.has_after[row]
        parts = [
            [np.log(own[1] + 1e-3), own[2], own[3], own[4]],
            own[:, cells - up * self.width] * up,
            own[:, cells + down * self.width] * down,
            [np.log1p((np.bincount(self.column, chances)[self.column] - chances).clip(min=0))],
        ]
        return np.concatenate(parts, dtype=np.float32).T * 2


class Scores(NamedTuple):
    """Logarithms of chances, in one column but for `scopes`."""

    first: Array
    """For each cell, before the comment's other paragraphs are heard."""
    chances: Array
    """For each cell: that it is the sentence answered, if one is."""
    mains: Array
    """For each sentence: that it is its message's main claim or question."""
    scopes: Array
    """For each paragraph and each of `SCOPES`."""
    central: Array
    """For each paragraph, as a logit: that the sentence which it answers is the main one."""


def forward(weights: Mapping[str, Array], inputs: Sequence[np.ndarray], at: Layout, ops: NumpyOps) -> Scores:
    """`inputs` has the first five fields of the exchanges, end to end and standardised.

    The network finds the parent's main sentence, scores each cell, scores it again in the light of what
    the comment's other paragraphs seem to answer, and last chooses each paragraph's scope.
    """
    cells, sentences, paragraphs, sentence_vectors, paragraph_vectors = map(ops.array, inputs)

    def layer(name: str, *parts: Array) -> Array:
        joined = ops.join(*parts) if parts[1:] else parts[0]
        return joined @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def hidden(values: Array, dropout: float = 0.15) -> Array:
        return ops.drop(values.clip(min=0), dropout)

    def log_softmax(scores: Array, groups: np.ndarray) -> Array:
        scores = scores.clip(-30, 30)
        whole = ops.log(ops.total(ops.exp(scores), groups))
        return scores - ops.take(whole, groups)

    def neighbour(values: Array, rows: np.ndarray, present: np.ndarray) -> Array:
        return ops.take(values, rows) * ops.array(present[:, None].astype(np.float32))

    theirs = ops.drop(layer("sentence_vector", sentence_vectors), 0.3)
    ours = ops.drop(layer("paragraph_vector", paragraph_vectors), 0.3)
    sentence = hidden(layer("sentence", sentences) + theirs[:, :_SIDE])
    paragraph = hidden(layer("paragraph", paragraphs) + ours[:, :_SIDE])
    sizes = np.bincount(at.of_column).astype(np.float32)[:, None]
    parent = ops.total(sentence, at.of_column) / ops.array(sizes)
    rivals = layer("main_hidden", sentence, ops.take(parent, at.of_column))
    mains = log_softmax(layer("main", hidden(rivals)), at.of_column)
    main = np.exp(ops.numpy(mains))
    standing = ops.array(np.hstack([main, np.log(main * sizes[at.of_column] + 0.05)]))

    match = ops.take(theirs[:, _SIDE:], at.column) * ops.take(ours[:, _SIDE:], at.row)
    cell = layer("cell", cells, match) + ops.take(layer("cell_sentence", sentence, standing), at.column)
    cell = hidden(cell + ops.take(layer("cell_paragraph", paragraph), at.row), 0)
    score = layer("first", cell)
    first = log_softmax(score, at.row)

    chances = np.exp(ops.numpy(first))
    heard = ops.join(ops.total(cell * ops.array(chances), at.row), paragraph)
    state = hidden(layer("state", heard, neighbour(heard, at.before, at.has_before)))
    cell = layer("second_cell", cell, ops.array(at.context(chances[:, 0])))
    cell = hidden(cell + ops.take(layer("second_state", state), at.row), 0)
    second = log_softmax(score + layer("second", cell), at.row)

    chances, main = np.exp(ops.numpy(second)), main[at.column]
    sums = NumpyOps().total(np.hstack([chances**2, chances * main, main**2]), at.row)
    summary = ops.array(np.hstack([2 * sums, np.log(sums + 0.01)]))
    pooled = [ops.total(cell * ops.array(each), at.row) for each in (chances, main)]
    scope = hidden(layer("scope_hidden", *pooled, state, ops.take(parent, at.of_row), summary), 0.3)
    around = neighbour(scope, at.before, at.has_before), neighbour(scope, at.after, at.has_after)
    scope = layer("scope", scope, *around)
    scopes = log_softmax(scope[:, :3].reshape(-1, 1), np.arange(len(at.of_row)).repeat(3))
    return Scores(first, second, mains, scopes.reshape(-1, 3), scope[:, 3:] + ops.array(logit(sums[:, 1:2])))

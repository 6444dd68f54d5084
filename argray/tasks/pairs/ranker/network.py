"""The link ranker's torch modules. Scoring runs their ONNX graphs, which lie beside this file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from argray.models.layers import dropout, group_sums
from argray.tasks.pairs.ranker.layout import CellLayout

_SIDE, _MATCH, _CELL, _STATE = 32, 24, 64, 48
_CONTEXT, _SUMMARY = 15, 6
_ANSWER_HIDDEN = 32


class Dense(nn.Module):
    """A linear layer on its inputs side by side. Its weight is stored as (inputs, outputs)."""

    def __init__(self, inputs: int, outputs: int, gain: float = 0.7) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, *parts: Tensor) -> Tensor:
        return torch.addmm(self.bias, torch.cat(parts, 1) if parts[1:] else parts[0], self.weight)


class Scores(NamedTuple):
    """Log probabilities, in one column but for `scopes`."""

    first: Tensor
    """The first pass's `targets`, which ignore the comment's other paragraphs."""
    targets: Tensor
    """For each cell, that it is the sentence answered, if one is."""
    mains: Tensor
    """For each sentence, that it is its message's main claim or question."""
    scopes: Tensor
    """For each paragraph and each of `SCOPES`."""
    central: Tensor
    """For each paragraph, the logit that the sentence which it answers is the main one."""


def _take(values: Tensor, rows: Tensor) -> Tensor:
    return values.index_select(0, rows)


def _log_softmax(scores: Tensor, groups: Tensor) -> Tensor:
    scores = scores.clip(-30, 30)
    return scores - _take(group_sums(scores.exp(), groups).log(), groups)


def _neighbour(values: Tensor, step: int | Tensor, present: Tensor) -> Tensor:
    """Return the row that lies `step` further on, or zeros where `present` is 0."""
    rows = torch.arange(values.shape[0], device=values.device)
    return _take(values, rows + step * present) * present[:, None].float()


def _context(targets: Tensor, at: CellLayout) -> Tensor:
    """Return for each cell what its neighbours and the comment's other paragraphs seem to answer."""
    running = targets.double().cumsum(0) - targets.double()
    cells = torch.arange(targets.shape[0], device=targets.device)
    earlier = (running - _take(running, cells - at.place)).float()
    left = _neighbour(targets, -1, (at.place > 0).long())
    right = _neighbour(targets, 1, (at.place < at.width - 1).long())
    block = _take(group_sums(targets, at.block), at.block)
    own = torch.cat([targets, block, earlier, left, right], 1)
    above = _neighbour(own, -at.width, _take(at.has_before, at.row))
    below = _neighbour(own, at.width, _take(at.has_after, at.row))
    others = (_take(group_sums(targets, at.column), at.column) - targets).relu()
    return 2 * torch.cat([(block + 1e-3).log(), earlier, left, right, above, below, others.log1p()], 1)


class RankerNetwork(nn.Module):
    """One of a ranker's networks, for the named features and an embedder of this `width`.

    It finds the parent's main sentence, scores each cell, scores it again in the light of what the
    comment's other paragraphs seem to answer, and last chooses each paragraph's scope.
    """

    def __init__(self, features: Mapping[str, Sequence[str]], width: int) -> None:
        super().__init__()
        self.sentence = Dense(len(features["sentences"]), _SIDE)
        self.sentence_vector = Dense(width, _SIDE + _MATCH, gain=0.3)
        self.paragraph = Dense(len(features["paragraphs"]), _SIDE)
        self.paragraph_vector = Dense(2 * width, _SIDE + _MATCH, gain=0.3)
        self.main_hidden = Dense(2 * _SIDE, _SIDE)
        self.main = Dense(_SIDE, 1, gain=0)
        self.cell = Dense(len(features["cells"]) + _MATCH, _CELL)
        self.cell_sentence = Dense(_SIDE + 2, _CELL)
        self.cell_paragraph = Dense(_SIDE, _CELL)
        self.first = Dense(_CELL, 1, gain=0)
        self.state = Dense(2 * (_CELL + _SIDE), _STATE)
        self.second_cell = Dense(_CELL + _CONTEXT, _STATE)
        self.second_state = Dense(_STATE, _STATE)
        self.second = Dense(_STATE, 1, gain=0)
        self.scope_hidden = Dense(3 * _STATE + _SIDE + _SUMMARY, _STATE)
        self.scope = Dense(3 * _STATE, 4, gain=0)

    def _hidden(self, values: Tensor, share: float = 0.15) -> Tensor:
        """Apply a ReLU, and dropout of this share."""
        return dropout(values.relu(), share, self.training)

    def forward(self, inputs: Mapping[str, Tensor]) -> Scores:
        """Score each parent sentence, main claim and scope. No gradient flows between the passes."""
        at = CellLayout(*(inputs[name] for name in CellLayout._fields))
        theirs = dropout(self.sentence_vector(inputs["sentence_vectors"]), 0.3, self.training)
        ours = dropout(self.paragraph_vector(inputs["paragraph_vectors"]), 0.3, self.training)
        sentence = self._hidden(self.sentence(inputs["sentences"]) + theirs[:, :_SIDE])
        paragraph = self._hidden(self.paragraph(inputs["paragraphs"]) + ours[:, :_SIDE])
        sizes = group_sums(torch.ones_like(at.of_column[:, None]), at.of_column)
        parent = group_sums(sentence, at.of_column) / sizes
        rivals = self._hidden(self.main_hidden(sentence, _take(parent, at.of_column)))
        mains = _log_softmax(self.main(rivals), at.of_column)
        main = mains.detach().exp()
        standing = (main * _take(sizes, at.of_column) + 0.05).log()

        match = _take(theirs[:, _SIDE:], at.column) * _take(ours[:, _SIDE:], at.row)
        cell = self.cell(inputs["cells"], match) + _take(self.cell_paragraph(paragraph), at.row)
        cell = (cell + _take(self.cell_sentence(sentence, main, standing), at.column)).relu()
        score = self.first(cell)
        first = _log_softmax(score, at.row)

        targets = first.detach().exp()
        heard = torch.cat([group_sums(cell * targets, at.row), paragraph], 1)
        state = self._hidden(self.state(heard, _neighbour(heard, -1, at.has_before)))
        cell = self.second_cell(cell, _context(targets, at))
        cell = (cell + _take(self.second_state(state), at.row)).relu()
        second = _log_softmax(score + self.second(cell), at.row)

        targets, main = second.detach().exp(), _take(main, at.column)
        sums = group_sums(torch.cat([targets * targets, targets * main, main * main], 1), at.row)
        pooled = [group_sums(cell * weights, at.row) for weights in (targets, main)]
        scope = self.scope_hidden(*pooled, state, _take(parent, at.of_row), 2 * sums, (sums + 0.01).log())
        scope = self._hidden(scope, 0.3)
        scope = self.scope(scope, _neighbour(scope, -1, at.has_before), _neighbour(scope, 1, at.has_after))
        central = scope[:, 3:] + sums[:, 1:2].clip(1e-6, 1 - 1e-3).logit()
        return Scores(first, second, mains, scope[:, :3].clip(-30, 30).log_softmax(1), central)


class PerceptronNetwork(nn.Module):
    """One hidden layer beside a linear path, on standardised features."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.linear = nn.Parameter(torch.zeros(width))
        self.inner = nn.Parameter(torch.randn(width, _ANSWER_HIDDEN) / width**0.5)
        self.inner_bias = nn.Parameter(torch.zeros(_ANSWER_HIDDEN))
        self.outer = nn.Parameter(torch.zeros(_ANSWER_HIDDEN))
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, inputs: Mapping[str, Tensor]) -> Tensor:
        rows = (inputs["features"] - self.centre) / self.scale
        hidden = dropout((rows @ self.inner + self.inner_bias).relu(), 0.3, self.training)
        return rows @ self.linear + hidden @ self.outer + self.bias

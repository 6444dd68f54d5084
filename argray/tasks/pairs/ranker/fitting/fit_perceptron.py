"""Fitting the small network that scores the candidates of a five-way row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from argray.tasks.pairs.ranker.perceptron import Perceptron


class Case(NamedTuple):
    """Candidates' features, and which are right."""

    rows: np.ndarray
    right: np.ndarray


_HIDDEN, _EPOCHS, _BATCH = 32, 10, 64
_LEARNING_RATE, _DECAY, _DROPOUT = 3e-3, 0.1, 0.3


def _fresh(rows: torch.Tensor, hidden: int) -> Perceptron:
    width = rows.shape[1]
    parts = (
        rows.mean(0),
        rows.std(0, correction=0).clamp(min=0.05),
        torch.zeros(width),
        torch.randn(width, hidden) / width**0.5,
        torch.zeros(hidden),
        torch.zeros(hidden),
        torch.zeros(1),
    )
    return Perceptron(*(part.numpy() for part in parts))


def _loss(scores: torch.Tensor, right: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    """Minus the log of the probability that falls on each case's right candidates."""
    present = torch.arange(int(sizes.max())) < sizes[:, None]
    blank = torch.full(present.shape, -1e4)
    every, wanted = (
        blank.masked_scatter(present, scores),
        blank.masked_scatter(present, scores.where(right, -1e4)),
    )
    return (every.logsumexp(1) - wanted.logsumexp(1)).mean()


def fit_perceptron(cases: Sequence[Case], seed: int, start: Perceptron | None = None) -> Perceptron:
    """From `start`, the network moves only as far as the number of cases warrants."""
    if not cases and start is not None:
        return start
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        rows = torch.from_numpy(np.concatenate([case.rows for case in cases], dtype=np.float32))
        right = torch.from_numpy(np.concatenate([case.right for case in cases]))
        sizes = torch.tensor([len(case.right) for case in cases])
        places = torch.arange(len(rows)).split(sizes.tolist())
        origin = start or _fresh(rows, _HIDDEN)
        rows.sub_(torch.tensor(origin.centre)).div_(torch.tensor(origin.scale))

        # Decay acts on the change, so it pulls towards the start and not towards zero.
        bases = [torch.tensor(part) for part in origin[2:]]
        changes = [torch.zeros_like(base, requires_grad=True) for base in bases]
        rate = _LEARNING_RATE / (10 if start else 1)
        optimiser = torch.optim.AdamW(changes, rate, weight_decay=_DECAY)
        batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(cases)).split(_BATCH)]
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
        for batch in batches:
            chosen = torch.cat([places[case] for case in batch.tolist()])
            linear, inner, inner_bias, outer, bias = map(torch.add, bases, changes)
            hidden = torch.dropout((rows[chosen] @ inner + inner_bias).relu(), _DROPOUT, train=True)
            optimiser.zero_grad()
            _loss(rows[chosen] @ linear + hidden @ outer + bias, right[chosen], sizes[batch]).backward()
            optimiser.step()
            schedule.step()
    return Perceptron(*origin[:2], *(part.detach().numpy() for part in map(torch.add, bases, changes)))

"""Fitting one of the ranker's small networks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from argray.pairs.ranker.ranker import Network


class Case(NamedTuple):
    """Candidates' features, and which are right. A lone candidate is a yes-or-no question."""

    rows: np.ndarray
    right: np.ndarray


class Recipe(NamedTuple):
    hidden: int
    epochs: int
    decay: float = 0.1
    dropout: float = 0.3
    learning_rate: float = 3e-3


_BATCH = 64


def _fresh(rows: torch.Tensor, hidden: int) -> Network:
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
    return Network(*(part.numpy() for part in parts))


def _loss(scores: torch.Tensor, right: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    """Minus the log of the probability that falls on each case's right candidates."""
    if len(sizes) == len(scores):
        return torch.nn.functional.binary_cross_entropy_with_logits(scores, right.float())
    present = torch.arange(int(sizes.max())) < sizes[:, None]
    blank = torch.full(present.shape, -1e4)
    every, wanted = (
        blank.masked_scatter(present, scores),
        blank.masked_scatter(present, scores.where(right, -1e4)),
    )
    return (every.logsumexp(1) - wanted.logsumexp(1)).mean()


def fit_network(cases: Sequence[Case], recipe: Recipe, seed: int, start: Network | None = None) -> Network:
    """From `start`, the network moves only as far as the number of cases warrants."""
    if not cases and start is not None:
        return start
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        rows = torch.from_numpy(np.concatenate([case.rows for case in cases], dtype=np.float32))
        right = torch.from_numpy(np.concatenate([case.right for case in cases]))
        sizes = torch.tensor([len(case.right) for case in cases])
        places = torch.arange(len(rows)).split(sizes.tolist())
        origin = start or _fresh(rows, recipe.hidden)
        rows.sub_(torch.tensor(origin.centre)).div_(torch.tensor(origin.scale))

        # Decay acts on the change, so it pulls towards the start and not towards zero.
        bases = [torch.tensor(part) for part in origin[2:]]
        changes = [torch.zeros_like(base, requires_grad=True) for base in bases]
        rate = recipe.learning_rate / (10 if start else 1)
        optimiser = torch.optim.AdamW(changes, rate, weight_decay=recipe.decay)
        batches = [batch for _ in range(recipe.epochs) for batch in torch.randperm(len(cases)).split(_BATCH)]
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
        for batch in batches:
            chosen = torch.cat([places[case] for case in batch.tolist()])
            linear, inner, inner_bias, outer, bias = map(torch.add, bases, changes)
            hidden = torch.dropout((rows[chosen] @ inner + inner_bias).relu(), recipe.dropout, train=True)
            optimiser.zero_grad()
            _loss(rows[chosen] @ linear + hidden @ outer + bias, right[chosen], sizes[batch]).backward()
            optimiser.step()
            schedule.step()
    return Network(*origin[:2], *(part.detach().numpy() for part in map(torch.add, bases, changes)))

"""The pair model's losses. N counts pairs, and H is the width of a vector."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def listwise(scores_N: Tensor, right_N: Tensor, sizes: Sequence[int]) -> Tensor:
    """Return the mean, over groups of `sizes` pairs, of minus the log probability on the right ones."""
    present = (torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]).to(scores_N.device)
    blank = scores_N.new_full(present.shape, -torch.inf)
    every = blank.masked_scatter(present, scores_N)
    right = blank.masked_scatter(present, scores_N.where(right_N, -torch.inf))
    return (every.logsumexp(1) - right.logsumexp(1)).mean()


def contrastive(vectors_NH: Tensor, right_N: Tensor, temperature: float) -> Tensor:
    """Return the supervised contrastive loss. An anchor alone in its class adds nothing."""
    unit = functional.normalize(vectors_NH.float(), dim=1)
    others_NN = ~torch.eye(len(unit), dtype=torch.bool, device=unit.device)
    shares_NN = (unit @ unit.T / temperature).masked_fill(~others_NN, -1e9).log_softmax(1)
    alike_NN = (right_N[:, None] == right_N) & others_NN
    return -((shares_NN * alike_NN).sum(1) / alike_NN.sum(1).clamp(min=1)).mean()


def by_uncertainty(losses: Tensor, log_sigmas: Tensor) -> Tensor:
    """Weigh two losses by their learnt uncertainties: L1 / (2 s1^2) + L2 / (2 s2^2) + log(s1 s2)."""
    return (losses / (2 * (2 * log_sigmas).exp()) + log_sigmas).sum()

"""The pair model's losses. N counts pairs, and H is the width of a vector."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def listwise(scores_N: Tensor, right_N: Tensor, sizes: Sequence[int]) -> Tensor:
    """The mean, over groups of `sizes` pairs, of minus the log of the probability on the right ones."""
    groups = zip(scores_N.split(list(sizes)), right_N.split(list(sizes)), strict=True)
    return torch.stack([scores.logsumexp(0) - scores[right].logsumexp(0) for scores, right in groups]).mean()


def contrastive(vectors_NH: Tensor, right_N: Tensor, temperature: float) -> Tensor:
    """The supervised contrastive loss. An anchor alone in its class adds nothing."""
    unit = functional.normalize(vectors_NH.float(), dim=1)
    others_NN = ~torch.eye(len(unit), dtype=torch.bool, device=unit.device)
    shares_NN = (unit @ unit.T / temperature).masked_fill(~others_NN, -1e9).log_softmax(1)
    alike_NN = (right_N[:, None] == right_N) & others_NN
    return -((shares_NN * alike_NN).sum(1) / alike_NN.sum(1).clamp(min=1)).mean()


def by_uncertainty(losses: Tensor, log_sigmas: Tensor) -> Tensor:
    """L1 / (2 s1^2) + L2 / (2 s2^2) + log(s1 s2)."""
    return (losses / (2 * (2 * log_sigmas).exp()) + log_sigmas).sum()

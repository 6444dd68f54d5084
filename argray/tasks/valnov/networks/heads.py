"""The default model's trained part, and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from argray.tasks.valnov.data.examples import Example
from argray.tasks.valnov.networks.nli_features import PASSES, SCALARS

_SIZE_OF_A_STATE = 2.0
_SIZE_OF_THE_SCALARS = 1.2
_SIZE_OF_THE_GATE = 3.0
"""These set how much of the L2 penalty falls on each part: the larger, the less."""


class FeatureHeads(nn.Module):
    """Two linear heads, of which the novelty head has other weights for valid and invalid conclusions.

    Among valid ones, the less the premise entails it the more novel it is. Among invalid ones, a
    contradiction is the least novel. So the novelty weights move with the probability of validity.
    """

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width, 3))
        self.bias = nn.Parameter(torch.zeros(3))
        self.log_margin = nn.Parameter(torch.zeros(2))
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def standardise_on(self, features: np.ndarray) -> None:
        hidden = (features.shape[1] - SCALARS) // PASSES
        sizes = [_SIZE_OF_A_STATE / hidden**0.5] * (PASSES * hidden)
        sizes += [_SIZE_OF_THE_SCALARS / SCALARS**0.5] * SCALARS
        spread = features.std(0)
        self.centre.copy_(torch.from_numpy(features.mean(0)))
        self.scale.copy_(torch.from_numpy(np.where(spread > 1e-4, sizes / spread.clip(min=1e-4), 0)))

    def forward(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        features = torch.from_numpy(np.stack([row for example in examples for row in example.inputs]))
        features = (features.to(self.weight.device) - self.centre) * self.scale
        with torch.autocast(self.weight.device.type, enabled=False):  # too small to gain from half precision
            validity, novelty, if_valid = (features @ self.weight + self.bias).unbind(1)
        gate = _SIZE_OF_THE_GATE * (validity.detach().sigmoid() - 0.5)
        return {"scores": torch.stack([validity, novelty + gate * if_valid], 1)}


def comparison_loss(differences: Tensor, labels: Tensor, margins: Tensor) -> Tensor:
    """Return an ordered logit's loss, where the first wins under -margin and the second over +margin."""
    wins = logsigmoid(labels * differences - margins)
    tie = (
        logsigmoid(margins - differences)
        + logsigmoid(margins + differences)
        + torch.log1p(-(-2 * margins).exp())
    )
    return -torch.where(labels == 0, tie, wins)


def heads_loss(
    heads: FeatureHeads, scores: Tensor, examples: Sequence[Example], penalty: float
) -> dict[str, Tensor]:
    """Return the weighted loss of the labelled and the compared rows, with a penalty on the weights."""
    rows = [example.row for example in examples if example.row]
    labels = scores.new_tensor([row.labels for row in rows])
    weights = scores.new_tensor([row.weights for row in rows]) / len(rows)
    compares = torch.tensor([row.compares for row in rows], device=scores.device)
    last = (1 + compares.long()).cumsum(0) - 1
    of_labels = binary_cross_entropy_with_logits(scores[last], (labels > 0).float(), reduction="none")
    of_pairs = comparison_loss(scores[last] - scores[last - compares.long()], labels, heads.log_margin.exp())
    parts = {
        "labels": (weights * of_labels)[~compares].sum(),
        "comparisons": (weights * of_pairs)[compares].sum(),
        "penalty": penalty * heads.weight.square().sum(),
    }
    return {"loss": torch.stack(list(parts.values())).sum()} | parts

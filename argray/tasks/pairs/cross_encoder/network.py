"""The cross-encoder with the pair task's head, and the weights of its two losses."""

from collections.abc import Sequence

import torch
from torch import nn

from argray.models.cross_encoder import CrossEncoder
from argray.tasks.pairs.cross_encoder.examples import Group
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.task import Outputs

_FIRST_WEIGHT = 0.1
"""A reranker's logits span about 20. Scaled by this, training starts close to the ranker."""


class PairNetwork(nn.Module):
    def __init__(self, config: TrainPairsConfig) -> None:
        super().__init__()
        self.encoder = CrossEncoder(
            config.encoder,
            ["related"],
            max_tokens=config.max_tokens,
            frozen_layers=config.frozen_layers,
            lora_rank=config.lora_rank,
            dropout=config.dropout,
        )
        self.weight = _FIRST_WEIGHT if config.ranker else 1.0
        self.log_sigmas = nn.Parameter(
            torch.zeros(2), requires_grad=config.contrastive and config.uncertainty
        )

    def forward(self, groups: Sequence[Group]) -> Outputs:
        """Return a logit and a `[CLS]` vector for each pair."""
        logits, vectors = self.encoder([pair for group in groups for pair in group.pairs])
        return {"logit": self.weight * logits[:, 0], "vector": vectors}

"""Fine-tuning the cross-encoder from NLI's three labels to the three relations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from argray.claims.reading.reader import BUILTIN, MAX_TOKENS, RELATIONS
from argray.models.cross_encoder import CrossEncoder
from argray.models.deltas import write_delta
from argray.models.layers import arrays_of
from argray.training.settings import TrainSettings
from argray.training.task import Outputs, Phase, Prepared
from recipes.claims.data import Example

BASE = "cross-encoder/nli-deberta-v3-xsmall"
_NLI = ("entailment", "contradiction", "neutral")
_FROZEN_LAYERS = 8
_BATCHES = 460
"""The shipped weights saw this many batches, which is two thirds of the examples."""


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = CrossEncoder(
            BASE, RELATIONS, start_labels=_NLI, max_tokens=MAX_TOKENS, frozen_layers=_FROZEN_LAYERS, dropout=0
        )
        self.encoder.model.classifier.weight.data *= 0.4  # NLI is far too sure of these pairs
        last = self.encoder.model.base_model.encoder.layer[-1].attention.output
        last.register_forward_pre_hook(lambda _, states: tuple(state[:, :1] for state in states))

    def forward(self, examples: Sequence[Example]) -> Outputs:
        return {"logits": self.encoder([example[:2] for example in examples])[0]}

    def export(self, scratch: Path) -> dict[str, np.ndarray]:
        """Write the transformer's delta into the package, and return the two layers above it."""
        self.encoder.save(scratch)
        write_delta(scratch, BASE, BUILTIN)
        pooler, last = arrays_of(self.encoder.model.pooler.dense), arrays_of(self.encoder.model.classifier)
        return {f"pooler.{name}": values.T for name, values in pooler.items()} | {
            f"english.relation.{name}": values[self.encoder.order].T for name, values in last.items()
        }


class RelationPhase(Phase[TrainSettings, Example]):
    """The only phase of a training whose examples are ready, and whose export is the recipe's."""

    def phases(self) -> list["RelationPhase"]:
        return [self]

    def build(self, prepared: Prepared[Example]) -> Network:
        return Network()

    def loss(self, model: Any, outputs: Outputs, examples: Sequence[Example]) -> dict[str, Tensor]:
        allowed = torch.tensor([example.allowed for example in examples], device=outputs["logits"].device)
        return {"loss": -(outputs["logits"].log_softmax(1) + allowed.log()).logsumexp(1).mean()}

    def batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[int]]:
        """A batch's examples are of like length, which saves padding."""
        sizes = np.array([len(one.sentence + one.key_point) for one in examples])
        order = np.argsort(sizes * random.uniform(0.9, 1.1, len(sizes)))
        batches = np.array_split(order, -(-len(order) // self.config.batch_size))
        return [batches[number].tolist() for number in random.permutation(len(batches))[:_BATCHES]]

"""The model of Alshomary and Stahl (2022): an NLI distribution into two heads, trained twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from argray.tasks.valnov.data.examples import Example
from argray.tasks.valnov.networks.last_layer import LastLayer
from argray.tasks.valnov.networks.nli_encoder import open_encoder
from argray.tasks.valnov.settings import Architecture

_DROPOUT = 0.3
"""It falls on the hidden state. On three probabilities it would erase the answer, and bias a head to "no"."""
_START_LOG_ODDS = (3.0, 3.0, -3.0), (-3.0, 3.0, -3.0)
"""What the validity head and the novelty head first make of entailment, neutral and contradiction.

The paper's learning rates move a weight by 0.02 at most, so a head stays as it starts. This start gives each
of the three common classes a label of its own. If only entailment were valid, no output could be both valid
and novel, as most novel rows are, and the two tasks would pull against each other.
"""


class AspectNetwork(nn.Module):
    """An encoder under a head for validity and a head for novelty."""

    def __init__(self, checkpoint: Path, architecture: Architecture, lora_rank: int) -> None:
        super().__init__()
        self.architecture, last_only = architecture, architecture.last_layer_only
        whole = open_encoder(checkpoint, architecture, lora_rank=lora_rank, all_tokens=last_only)
        self.encoder = LastLayer(whole.model, whole.order) if last_only else whole
        self.dropout = nn.Dropout(0 if architecture.nli else _DROPOUT)
        width = len(whole.order) or whole.model.config.hidden_size
        self.heads = nn.ModuleList(nn.Linear(width, 2) for _ in range(2))
        if architecture.nli:
            for module in set(whole.model.modules()) - set(whole.model.base_model.modules()):
                if isinstance(module, nn.Dropout):
                    module.p = _DROPOUT
            for log_odds, head in zip(torch.tensor(_START_LOG_ODDS), self.heads, strict=True):
                start = torch.outer(torch.tensor([-0.5, 0.5]), log_odds)
                head.load_state_dict({"weight": start, "bias": torch.zeros(2)})

    def forward(self, examples: Sequence[Example], aspect: int) -> Tensor:
        """Return the log-odds of "yes" that the aspect's head gives."""
        states = [states for example in examples for states in example.inputs]
        pairs = [argument.pair for example in examples for argument in example.arguments]
        logits, vectors = self.encoder(states if self.architecture.last_layer_only else pairs)
        features = logits.softmax(1) if self.architecture.nli else vectors
        no, yes = self.heads[aspect](self.dropout(features)).unbind(1)
        return yes - no


class PaperModel(nn.Module):
    """The model has a network for each aspect. They share no weights, and only see the same batches."""

    def __init__(
        self,
        checkpoint: Path,
        architecture: Architecture,
        discounts: Sequence[float] = (0, 0),
        lora_rank: int = 0,
    ) -> None:
        super().__init__()
        self.networks = nn.ModuleList(AspectNetwork(checkpoint, architecture, lora_rank) for _ in range(2))
        self.discounts = discounts

    def factors(self, aspect: int) -> list[float]:
        """Return the factor on each network's loss in a step that trains this aspect."""
        return [1.0 if main == aspect else self.discounts[main] for main in range(2)]

    def forward(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Return each network's score for its own aspect, or in training for the step's aspect."""
        aspect = examples[0].aspect
        if aspect is None:
            return {"scores": torch.stack([net(examples, main) for main, net in enumerate(self.networks)], 1)}
        # A network whose factor is 0 is not run. A gradient of zeros would still let AdamW move it.
        pairs = enumerate(zip(self.networks, self.factors(aspect), strict=True))
        scores = {main: network(examples, aspect) for main, (network, factor) in pairs if factor}
        return {
            "scores": torch.stack(
                [scores.get(main, torch.zeros_like(scores[aspect])) for main in range(2)], 1
            )
        }

    def loss(self, scores: Tensor, examples: Sequence[Example]) -> dict[str, Tensor]:
        aspect = examples[0].aspect or 0
        truth = scores.new_tensor([example.row.labels[aspect] > 0 for example in examples if example.row])
        losses = binary_cross_entropy_with_logits(
            scores, truth[:, None].expand_as(scores), reduction="none"
        ).mean(0)
        return {"loss": losses @ scores.new_tensor(self.factors(aspect))}


def one_aspect_batches(
    examples: Sequence[Example], size: int, oversample: bool, random: np.random.Generator
) -> list[list[int]]:
    """Return one epoch's batches, each of which trains either validity or novelty."""

    def batches(aspect: int) -> Iterator[list[int]]:
        labels = {
            number: example.row.labels[aspect]
            for number, example in enumerate(examples)
            if example.row and example.aspect == aspect
        }
        chosen, novel = list(labels), [number for number, label in labels.items() if label > 0]
        if oversample and aspect == 1 and novel:
            chosen += np.resize(random.permutation(novel), max(0, len(chosen) - 2 * len(novel))).tolist()
        order = random.permutation(chosen).tolist()
        return (order[start : start + size] for start in range(0, len(order), size))

    both = [*batches(0), *batches(1)]
    return [both[place] for place in random.permutation(len(both))]

"""The model of Alshomary and Stahl (2022): an NLI distribution into two heads, trained twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from argray.models.first_token import first_token_only
from argray.models.tokens import Tokenizer
from argray.tasks.valnov.data.examples import Example
from argray.tasks.valnov.networks.last_layer import LastLayer
from argray.tasks.valnov.networks.nli_encoder import NLI_LABELS, forward_pair, load_encoder, nli_order
from argray.tasks.valnov.settings import Architecture

_DROPOUT = 0.3


class WholeEncoder(nn.Module):
    """NLI logits, or without NLI the first token's state."""

    def __init__(self, model: Any, nli: bool, vocabulary: Tokenizer) -> None:
        super().__init__()
        first_token_only(model)
        self.model, self.nli, self.vocabulary = model, nli, vocabulary

    def forward(self, examples: Sequence[Example]) -> Tensor:
        pairs = [forward_pair(argument) for example in examples for argument in example.arguments]
        batch = self.vocabulary.pad(self.vocabulary.encode(pairs))
        result = self.model(
            **{name: torch.from_numpy(each).to(self.model.device) for name, each in batch.items()}
        )
        return result.logits if self.nli else result.last_hidden_state[:, 0]


class Network(nn.Module):
    def __init__(self, checkpoint: Path, architecture: Architecture) -> None:
        super().__init__()
        model, nli = load_encoder(checkpoint, architecture.nli), architecture.nli
        self.order = nli_order(model.config) if nli else None
        self.encoder: WholeEncoder | LastLayer
        if architecture.last_layer_only:
            self.encoder = LastLayer(model, nli)
        else:
            self.encoder = WholeEncoder(model, nli, Tokenizer(checkpoint, architecture.max_tokens))
        self.dropout = nn.Dropout(_DROPOUT)
        self.heads = nn.ModuleList(
            nn.Linear(len(NLI_LABELS) if nli else model.config.hidden_size, 2) for _ in range(2)
        )

    def forward(self, examples: Sequence[Example], aspect: int) -> Tensor:
        """The log-odds of "yes" that one head gives."""
        features = self.encoder(examples)
        if self.order:
            features = features.softmax(1)[:, self.order]
        no, yes = self.heads[aspect](self.dropout(features)).unbind(1)
        return yes - no


class PaperModel(nn.Module):
    """A network for each aspect. They share no weights, and only see the same batches."""

    def __init__(
        self, checkpoint: Path, architecture: Architecture, discounts: Sequence[float] = (0, 0)
    ) -> None:
        super().__init__()
        self.networks = nn.ModuleList(Network(checkpoint, architecture) for _ in range(2))
        self.discounts = discounts

    def factors(self, aspect: int) -> list[float]:
        """On each network's loss, in a step of this aspect."""
        return [1.0 if main == aspect else self.discounts[main] for main in range(2)]

    def forward(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """A column for each network: its own aspect's score, or in training that of the step's aspect."""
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
    def batches(aspect: int) -> Iterator[list[int]]:
        labels = {
            n: each.row.labels[aspect]
            for n, each in enumerate(examples)
            if each.row and each.aspect == aspect
        }
        chosen, novel = list(labels), [number for number, label in labels.items() if label > 0]
        if oversample and aspect == 1 and novel:
            chosen += np.resize(random.permutation(novel), max(0, len(chosen) - 2 * len(novel))).tolist()
        order = random.permutation(chosen).tolist()
        return (order[start : start + size] for start in range(0, len(order), size))

    both = [*batches(0), *batches(1)]
    return [both[place] for place in random.permutation(len(both))]

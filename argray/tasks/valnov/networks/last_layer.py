"""The paper's method at a size for a CPU: only a BERT-like encoder's last layer is tuned."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor, nn

from argray.models.cross_encoder import CrossEncoder
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.networks.frozen import FrozenEncoder


class LowerLayers(FrozenEncoder):
    """An argument's input is each token's hidden state as it enters the last layer."""

    def _open(self) -> CrossEncoder:
        encoder = super()._open()
        del encoder.model.base_model.encoder.layer[-1]
        return encoder

    def _run(self, encodings: Sequence[Encoding]) -> Iterator[np.ndarray]:
        _, layers = self.encoder.run(encodings)
        for states, encoding in zip(layers[-1].half().cpu().numpy(), encodings, strict=True):
            yield states[: len(encoding)].copy()

    def inputs(self, arguments: Sequence[Argument], cache: Path | None = None) -> list[np.ndarray]:
        outputs = self.outputs([argument.pair for argument in arguments], cache)
        return [outputs[argument.pair] for argument in arguments]


def first_token_through(layer: Any, states: Tensor, present: Tensor) -> Tensor:
    """Run the layer for the first token alone, which is all that a classifier reads.

    With one query, the key and value weights can act on the query and on the mixture, and not on every token.
    """
    attention, first = layer.attention.self, states[:, 0]
    shape = (attention.num_attention_heads, attention.attention_head_size)
    query = attention.query(first).unflatten(1, shape) / shape[1] ** 0.5
    probe = torch.einsum("bhd,hdw->bhw", query, attention.key.weight.unflatten(0, shape))
    shares = attention.dropout((probe @ states.mT).masked_fill(~present[:, None], -torch.inf).softmax(2))
    mixed = torch.einsum("bhw,hdw->bhd", shares @ states, attention.value.weight.unflatten(0, shape))
    mixed = mixed + shares.sum(2, keepdim=True) * attention.value.bias.unflatten(0, shape)
    attended = layer.attention.output(mixed.flatten(1), first)
    return layer.output(layer.intermediate(attended), attended)


class LastLayer(nn.Module):
    """An encoder's last layer and head. From what `LowerLayers` gives, it answers as the encoder."""

    def __init__(self, model: Any, order: list[int]) -> None:
        super().__init__()
        self.layer, self.order = model.base_model.encoder.layer[-1], order
        self.classifier: nn.Module = nn.Flatten()
        if order:  # RoBERTa's classifier pools by itself
            pooler = model.base_model.pooler
            self.classifier = nn.Sequential(pooler, model.classifier) if pooler else model.classifier

    def forward(self, inputs: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
        device = self.layer.output.dense.weight.device
        states = nn.utils.rnn.pad_sequence(list(map(torch.tensor, inputs)), batch_first=True)
        present = torch.arange(states.shape[1]) < torch.tensor(list(map(len, inputs)))[:, None]
        vectors = first_token_through(self.layer, states.to(device).float(), present.to(device))
        return self.classifier(vectors[:, None])[:, self.order], vectors

"""The paper's method at a size for a CPU: only a BERT-like encoder's last layer is tuned."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor, nn

from argray.tasks.valnov.data.examples import Example
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.networks.frozen import Frozen
from argray.tasks.valnov.networks.nli_encoder import forward_pair, load_encoder


class LowerLayers(Frozen):
    """Each token's state as it enters the last layer."""

    name = "lower layers"

    def _load(self) -> Any:
        model = load_encoder(self.checkpoint, self.architecture.nli).base_model
        del model.encoder.layer[-1]
        return model

    def _run(self, batch: dict[str, Tensor], encodings: Sequence[Encoding]) -> Iterator[np.ndarray]:
        states = self.model(**batch).last_hidden_state.half().cpu().numpy()
        return (each[: len(encoding)].copy() for each, encoding in zip(states, encodings, strict=True))

    def inputs(self, arguments: Sequence[Argument], cache: Path | None = None) -> list[np.ndarray]:
        pairs = [forward_pair(argument) for argument in arguments]
        found = self.read(pairs, cache)
        return [found[pair] for pair in pairs]


def first_token_through(layer: Any, states: Tensor, present: Tensor) -> Tensor:
    """What the layer gives for the first token, which is all that a classifier reads.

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
    """From what `LowerLayers` gives to NLI logits, or without NLI to the first token's state."""

    def __init__(self, model: Any, nli: bool) -> None:
        super().__init__()
        self.layer = model.base_model.encoder.layer[-1]
        self.classifier: nn.Module = nn.Flatten()
        if nli:  # RoBERTa's classifier pools by itself
            pooler = model.base_model.pooler
            self.classifier = nn.Sequential(pooler, model.classifier) if pooler else model.classifier

    def forward(self, examples: Sequence[Example]) -> Tensor:
        each = [torch.tensor(states) for example in examples for states in example.inputs]
        device = self.layer.output.dense.weight.device
        states = nn.utils.rnn.pad_sequence(each, batch_first=True).to(device).float()
        present = torch.arange(states.shape[1]) < torch.tensor([len(one) for one in each])[:, None]
        return self.classifier(first_token_through(self.layer, states, present.to(device))[:, None])

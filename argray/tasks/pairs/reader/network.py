"""The reader's torch modules. Scoring runs the head's ONNX graph, which lies beside this file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from argray.models.builtins import BUILTIN_NAME
from argray.models.cross_encoder import CrossEncoder
from argray.models.layers import arrays_of, with_arrays
from argray.models.tokens import LONGEST_INPUT
from argray.models.weights import load_arrays, save_arrays
from argray.tasks.pairs.ranker.network import Dense
from argray.tasks.pairs.reader.reader import BUILTIN, HEAD_FILE, Reading, head_inputs
from argray.training.task import Outputs

_HIDDEN = 128


class ReaderHead(nn.Module):
    """It scores each paragraph against each sentence, and then judges it with what it seems to answer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sentence, self.paragraph = Dense(width, _HIDDEN), Dense(2 * width + 1, _HIDDEN)
        self.match, self.cell = Dense(width, _HIDDEN), Dense(_HIDDEN, _HIDDEN)
        self.state = Dense(2 * _HIDDEN + 1, _HIDDEN)
        self.target, self.main = Dense(_HIDDEN, 1, gain=0.1), Dense(_HIDDEN, 1, gain=0.1)
        self.scope, self.stance = Dense(2 * _HIDDEN, 4, gain=0.1), Dense(2 * _HIDDEN, 3, gain=0.1)

    def forward(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, ...]:
        """Return the fields of a `Reading`, given the inputs that `head_inputs` names."""
        first, sentences, paragraphs = inputs["first"], inputs["sentences"], inputs["paragraphs"]
        ones, active = torch.ones_like(paragraphs[:, :1]), nn.functional.gelu
        whole = ones * inputs["is_whole"]
        theirs, ours = self.sentence(sentences), active(self.paragraph(paragraphs, ones * first, whole))
        match = (paragraphs[:, None] * sentences) @ self.match.weight + self.match.bias
        cells = active(match + theirs + self.cell(ours)[:, None])
        targets = (cells @ self.target.weight + self.target.bias)[:, :, 0]
        shares = (targets + inputs["priors"]).detach().softmax(1)
        state = active(self.state(ours, (shares[:, :, None] * cells).sum(1), whole))
        return targets, self.main(active(theirs))[:, 0], self.scope(ours, state), self.stance(ours, state)


class ReaderNetwork(nn.Module):
    """`head` is the folder of a trained reader, whose head it starts from."""

    def __init__(self, encoder: CrossEncoder, head: Path | None) -> None:
        super().__init__()
        self.encoder, self.head = encoder, ReaderHead(encoder.model.config.hidden_size)
        self.head_is_new = not head
        if head:
            with_arrays(self.head, load_arrays(head / HEAD_FILE))

    def forward(self, examples: Sequence[Any]) -> Outputs:
        """Read the pass that each example has as `shown`, and return the readings' fields end to end."""
        passes, said = [example.shown for example in examples], []
        for one, vectors in zip(passes, self.encoder.pieces([one.pieces for one in passes]), strict=True):
            inputs = head_inputs(one, vectors)
            targets, *others = self.head(
                {name: torch.as_tensor(part).to(vectors) for name, part in inputs.items()}
            )
            said.append((targets.flatten(), *others))
        return dict(zip(Reading._fields, map(torch.cat, zip(*said, strict=True)), strict=True))

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """Return the groups that AdamW takes. A new head has far to go, and so a higher rate."""
        head = {"params": list(self.head.parameters()), "lr": learning_rate * (8 if self.head_is_new else 2)}
        return [{"params": list(self.encoder.parameters())}, head]

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        save_arrays(folder / HEAD_FILE, arrays_of(self.head))


def reader_network(
    encoder: str, config: Any, dropout: float = 0.0, max_tokens: int = LONGEST_INPUT
) -> ReaderNetwork:
    """Start from `builtin`, a trained reader's folder or a checkpoint. `config` says which weights learn."""
    start = BUILTIN if encoder == BUILTIN_NAME else encoder
    options = {"frozen_layers": config.frozen_layers, "lora_rank": config.lora_rank, "all_tokens": True}
    network = CrossEncoder(start, dropout=dropout, max_tokens=max_tokens, **options)
    head = BUILTIN if encoder == BUILTIN_NAME else network.checkpoint
    return ReaderNetwork(network, head if (head / HEAD_FILE).is_file() else None)

"""The heads in training: one set for each fold of a cross-validation, on features or on adapters."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from argray.models.cross_encoder import CrossEncoder
from argray.models.tokens import Pieces
from argray.models.torch_backend import spaced_layers
from argray.tasks.codes.features import POOLED_SHARES, SURFACE_WIDTH
from argray.training.task import Outputs

_SPARSITY = 10.0
"""The surface features' L1 penalty, against the L2 one. A word counts only where many labels agree on it."""


class Example(NamedTuple):
    pieces: Pieces
    features: np.ndarray
    labels: np.ndarray
    """The number of each code's answer, or `BLANK`."""
    fold: int
    """The heads of this fold never learn from it. With -1, all heads do."""


class Scaler(NamedTuple):
    """It centres the features, and gives each kind of pooled state its share of a variance of 1."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fitted(cls, features: np.ndarray) -> Self:
        spread = features[:, :-SURFACE_WIDTH].std(0, dtype=np.float32)
        width = len(spread) // len(POOLED_SHARES)
        pooled = np.sqrt(np.repeat(POOLED_SHARES, width) / width) / (spread + 0.1 * spread.mean() + 1e-3)
        scale = np.append(pooled, np.ones(SURFACE_WIDTH))
        return cls(features.mean(0, dtype=np.float32), scale.astype(np.float32))


class CodesNetwork(nn.Module):
    """With an `encoder`, the features are computed anew, and only the first fold's heads go on learning."""

    centre: Tensor
    scale: Tensor

    def __init__(
        self, scaler: Scaler, counts: np.ndarray, folds: int, rows: int, encoder: CrossEncoder | None
    ) -> None:
        super().__init__()
        self.encoder, self.rows, self.folds = encoder, rows, 1 if encoder else folds
        for name, values in scaler._asdict().items():
            self.register_buffer(name, torch.tensor(values))
        self.all_weights = nn.Parameter(torch.zeros(len(scaler.centre), folds, len(counts)))
        # A fold's own bias would be lowest where its rows have most of an answer, so they share one.
        self.bias = nn.Parameter(torch.tensor(np.log(counts + 0.5), dtype=torch.float32))

    @property
    def weights(self) -> Tensor:
        """Return the weights by feature, fold and answer."""
        return self.all_weights[:, : self.folds]

    def penalty(self) -> Tensor:
        return self.weights.square().sum() / 2 + _SPARSITY * self.weights[-SURFACE_WIDTH:].abs().sum()

    def features(self, examples: Sequence[Example]) -> Tensor:
        stored = torch.from_numpy(np.stack([example.features for example in examples])).to(self.centre)
        if not self.encoder:
            return stored
        encodings, means = self.encoder.tokenizer.encode_pieces([example.pieces for example in examples])
        pooled = {}
        for rows, some in self.encoder.token_batches(encodings):
            for row, padded in zip(rows.tolist(), spaced_layers(self.encoder.run(some)[1]), strict=True):
                own, shares = padded[: len(encodings[row])], padded.new_tensor(means[row][1:])
                peaks = (own * (shares[1, :, None] > 0)).amax(0)
                pooled[row] = torch.cat([*(shares @ own).float(), peaks, stored[row, -SURFACE_WIDTH:]])
        return torch.stack([pooled[row] for row in range(len(examples))])

    def forward(self, examples: Sequence[Example]) -> Outputs:
        """Return the logits by row, fold and answer."""
        scaled = (self.features(examples) - self.centre) * self.scale
        return {"logits": torch.tensordot(scaled, self.weights, 1) + self.bias}

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the mean of the folds' heads, as one linear layer on centred features."""
        parts = {"centre": self.centre, "weights": self.weights.mean(1) * self.scale[:, None]}
        return {name: part.detach().cpu().numpy() for name, part in (parts | {"bias": self.bias}).items()}

"""The light model in training: its starting weights, and its networks as a torch module."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.stance.light.batch import Batch
from argray.tasks.stance.light.model import Light
from argray.tasks.stance.light.network import WORD_WIDTH, NumpyOps, forward, shapes
from argray.tasks.stance.light.words import Words

MEMBERS, _VOCABULARY = 2, 16_000
_WORD_DROPOUT, _NO_VECTORS = 0.1, 0.2
"""Shares of the words that are hidden, and of the questions that are asked as with another embedder."""


def untaught(questions: Sequence[Words], probes: np.ndarray, seed: int, members: int = MEMBERS) -> Light:
    """It knows the questions' commonest words, whose vectors start as those of the link model's lexicon."""
    hashes, counts = np.unique(
        np.concatenate([np.unique(each.hashes) for each in questions]), return_counts=True
    )
    vocabulary = np.sort(hashes[np.argsort(-counts, kind="stable")[:_VOCABULARY]])
    lexicon, random = Ranker.load().lexicon, np.random.default_rng(abs(seed))
    _, ours, theirs = np.intersect1d(vocabulary, lexicon.hashes, return_indices=True)
    known = lexicon.vectors[theirs, -WORD_WIDTH:] * (0.5 / lexicon.vectors[:, -WORD_WIDTH:].std())
    weights = {}
    for name, shape in shapes(members, len(vocabulary), probes.shape[1]).items():
        kind = name.partition(".")[2]
        spread = {"words": 0.3, "": 0, "places": 0, "bias": 0, "vectors": 0}.get(
            kind, 0.6 / np.sqrt(max(shape[0], 64))
        )
        weights[name] = random.normal(0, spread, shape).astype(np.float32)
        if kind == "words":
            weights[name][ours + 1] = known
    return Light(weights, vocabulary, probes)


def for_embedder(light: Light, probes: np.ndarray) -> Light:
    """What it has learnt of another embedder's vectors is forgotten."""
    if light.is_near(probes):
        return light
    blank = {
        name: np.zeros((4 * probes.shape[1], each.shape[1]), np.float32)
        for name, each in light.weights.items()
        if name.endswith(".vectors")
    }
    return Light(light.weights | blank, light.vocabulary, probes)


@dataclasses.dataclass
class _TorchOps(NumpyOps):
    device: torch.device
    dropout: float

    def array(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def join(self, *parts: Tensor) -> Tensor:
        return torch.cat(parts, 1)

    def take(self, table: Tensor, rows: np.ndarray) -> Tensor:
        return table.index_select(0, self.array(rows))

    def _runs(self, sizes: np.ndarray) -> Tensor:
        return self.array(np.arange(len(sizes)).repeat(sizes))

    def total(self, values: Tensor, sizes: np.ndarray) -> Tensor:
        """In full precision: CUDA adds row by row, and a sum in bf16 soon stops growing."""
        values = values.float()
        return values.new_zeros(len(sizes), values.shape[1]).index_add(0, self._runs(sizes), values)

    def most(self, values: Tensor, sizes: np.ndarray) -> Tensor:
        """As a bag of rows, whose gradient is several times quicker than a scattered maximum's.

        CUDA has no such gradient in bf16.
        """
        rows = torch.arange(len(values), device=self.device)
        return functional.embedding_bag(rows, values.float(), self.array(sizes.cumsum() - sizes), mode="max")

    def drop(self, values: Tensor, strength: float = 1.0) -> Tensor:
        share = strength * self.dropout
        return values * (torch.rand_like(values) >= share) / (1 - share) if share else values


class TrainableLight(nn.Module):
    def __init__(self, start: Light, dropout: float) -> None:
        super().__init__()
        self.start, self.dropout = start, dropout
        self.weights = nn.ParameterList(torch.tensor(each) for each in start.weights.values())

    @property
    def named(self) -> dict[str, nn.Parameter]:
        return dict(zip(self.start.weights, self.weights, strict=True))

    def forward(self, questions: Sequence[Words], vectors: np.ndarray | None) -> Tensor:
        """For each question, each network's logits."""
        batch = Batch.of(questions, self.start.vocabulary)
        if self.training and self.dropout:
            batch = batch._replace(ids=batch.ids * (torch.rand(len(batch.ids)) > _WORD_DROPOUT).numpy())
            if vectors is not None:
                vectors = vectors * (torch.rand(len(vectors), 1, 1) > _NO_VECTORS).numpy()
        ops = _TorchOps(self.weights[0].device, self.dropout * self.training)
        return torch.stack(forward(self.named, batch, vectors, ops), 1)

    def light(self) -> Light:
        weights = {name: each.detach().cpu().numpy().copy() for name, each in self.named.items()}
        return dataclasses.replace(self.start, weights=weights)

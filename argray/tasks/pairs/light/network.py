"""The light model's torch module. Scoring runs its ONNX graph, which lies beside this file."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from argray.models.layers import dropout, group_peaks, group_sums
from argray.tasks.pairs.light.batch import BANDS, BUCKETS, WINDOW
from argray.tasks.pairs.light.words import NUMBERS, PARTS

MEMBERS, WORD_WIDTH, _FILTERS, _HIDDEN = 2, 48, 96, 64
_VECTOR_SCALE, _PRODUCT_SCALE = 4, 30
_WORD_DROPOUT, _VECTOR_DROPOUT = 0.1, 0.2
"""Training hides these shares of the words and of the questions' vectors, as another embedder would."""


def _random(inputs: int, outputs: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(inputs, outputs) * 0.6 / max(inputs, 64) ** 0.5)


class _Convolutional(nn.Module):
    """Pools a convolution over the words, and adds what the sentence vectors say."""

    def __init__(self, words: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.words = nn.Parameter(0.3 * torch.randn(words + 1, WORD_WIDTH))
        self.filters = _random(WINDOW * WORD_WIDTH, _FILTERS)
        self.places = nn.Parameter(torch.zeros(BANDS << WINDOW, _FILTERS))
        self.pooled = _random((len(PARTS) + 1) * _FILTERS, _HIDDEN)
        self.numbers = _random(NUMBERS, _HIDDEN)
        self.vectors = nn.Parameter(torch.zeros(4 * width, _HIDDEN))
        self.cosines = _random(2, _HIDDEN)
        self.stances = _random(_HIDDEN, 3)
        self.bias = nn.Parameter(torch.zeros(3))

    def forward(self, batch: Mapping[str, Tensor], ids: Tensor, meaning: Tensor, cosines: Tensor) -> Tensor:
        windows = self.words.index_select(0, ids).reshape(-1, WINDOW * WORD_WIDTH)
        states = torch.addmm(self.places.index_select(0, batch["places"]), windows, self.filters)
        peaks = group_peaks(states, batch["parts"]).reshape(-1, len(PARTS) * _FILTERS)
        in_reply, questions = batch["in_reply"], batch["parts"] // len(PARTS)
        reply = group_sums(states.index_select(0, in_reply).relu(), questions[in_reply])
        pooled = torch.cat([peaks, 0.5 * reply / batch["reply_sizes"].sqrt()], 1)
        hidden = dropout(pooled, self.dropout, self.training) @ self.pooled + batch["features"] @ self.numbers
        hidden = (
            hidden + dropout(meaning, self.dropout, self.training) @ self.vectors + cosines @ self.cosines
        )
        return dropout(hidden.relu(), self.dropout / 4, self.training) @ self.stances + self.bias


class LightNetwork(nn.Module):
    """A linear model of hashed phrases and some convolutional networks, for so many `words`.

    `width` is the embedder's.
    """

    def __init__(self, words: int, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.phrases = nn.Parameter(torch.zeros(BUCKETS, 3))
        self.numbers = nn.Parameter(torch.zeros(NUMBERS, 3))
        self.bias = nn.Parameter(torch.zeros(3))
        for member in range(MEMBERS):
            self.add_module(str(member), _Convolutional(words, width, dropout))

    def forward(self, batch: Mapping[str, Tensor]) -> Tensor:
        """Return each question's logits from each network, the linear one first, given `Light.inputs`."""
        ids, vectors = batch["ids"], batch["vectors"]
        if self.training and self.dropout:
            ids = ids * (torch.rand(len(ids), device=ids.device) > _WORD_DROPOUT)
            vectors = vectors * (torch.rand_like(vectors[:, :1, :1]) > _VECTOR_DROPOUT)
        weights = dropout(batch["phrase_weights"], self.dropout, self.training)
        phrases = self.phrases.index_select(0, batch["buckets"].flatten()) * weights.reshape(-1, 1)
        by_slot = group_sums(phrases.reshape(-1, 3 * 3), batch["parts"] // len(PARTS))
        linear = by_slot.reshape(-1, 3, 3).sum(1) + batch["features"] @ self.numbers + self.bias

        products = vectors[:, :2] * vectors[:, 2:]
        meaning = torch.cat([_VECTOR_SCALE * vectors.flatten(1), _PRODUCT_SCALE * products[:, 1]], 1)
        shared = batch, ids[batch["windows"].flatten()], meaning, 4 * products.sum(2)
        return torch.stack([linear, *(member(*shared) for member in self.children())], 1)

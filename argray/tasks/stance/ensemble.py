"""The light model and any cross-encoder, as one module for the training loop."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import nn

from argray.models.layers import as_tensors, with_arrays
from argray.tasks.pairs.light.model import Light
from argray.tasks.pairs.light.network import LightNetwork
from argray.tasks.pairs.light.words import QuestionWords
from argray.tasks.pairs.reader.network import reader_network
from argray.tasks.pairs.reader.passes import Pass
from argray.tasks.stance.settings import TrainStanceConfig
from argray.training.task import Outputs


class EncodedExample(NamedTuple):
    words: QuestionWords
    vectors: np.ndarray
    shown: Pass
    probabilities: tuple[float, ...]
    log_prior: np.ndarray
    """The log prior of each stance in the example's source."""


class Ensemble(nn.Module):
    """With a cross-encoder, only that learns, and the light model is heard on the dev data alone."""

    def __init__(self, config: TrainStanceConfig, start: Light, encoder: str) -> None:
        super().__init__()
        self.start, network = start, LightNetwork(len(start.vocabulary), start.width, config.dropout)
        self.light = with_arrays(network, start.weights).requires_grad_(not config.cross_encoder)
        self.reader = (
            reader_network(encoder, config, max_tokens=config.max_tokens) if config.cross_encoder else None
        )

    def forward(self, examples: Sequence[EncodedExample]) -> Outputs:
        outputs = {}
        if self.reader:
            lasts = np.cumsum([len(example.shown.priors_PS) for example in examples]) - 1
            outputs["reader"] = self.reader(examples)["stances_P3"][lasts.tolist(), None]
        if not (self.reader and self.training):
            vectors = np.array([example.vectors for example in examples], dtype=np.float32)
            inputs = self.start.inputs([example.words for example in examples], vectors)
            outputs["light"] = self.light(as_tensors(inputs, self.light.bias.device))
        return outputs

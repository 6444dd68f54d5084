"""The cross-encoder as it is trained."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from argray.errors import UserError
from argray.models.checkpoint import find_checkpoint, load_pretrained
from argray.models.first_token import first_token_only
from argray.models.tokens import Tokenizer, token_batches
from argray.tasks.pairs.cross_encoder.examples import Group
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.task import Outputs

_FIRST_WEIGHT = 0.1
"""A reranker's logits span about 20. Scaled so, training starts close to the ranker."""


def freeze(transformer: nn.Module, count: int) -> None:
    """Keep the word vectors and the lowest `count` layers from being trained."""
    layers = next(each for each in transformer.modules() if isinstance(each, nn.ModuleList))
    if count >= len(layers):
        raise UserError(f"--frozen-layers {count}: the encoder has only {len(layers)} layers")
    for part in (transformer.get_submodule("embeddings"), *layers[:count]):
        part.requires_grad_(False)


class CrossEncoder(nn.Module):
    def __init__(self, config: TrainPairsConfig) -> None:
        super().__init__()
        self.vocabulary = Tokenizer(config.encoder, config.max_tokens)
        self.classifier = load_pretrained(
            "AutoModelForSequenceClassification",
            find_checkpoint(config.encoder),
            num_labels=1,
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        ).train()
        first_token_only(self.classifier)
        for part in self.classifier.modules():
            if isinstance(part, nn.Dropout):
                part.p = config.dropout
        if config.frozen_layers:
            freeze(self.classifier.base_model, config.frozen_layers)
        self.weight = _FIRST_WEIGHT if config.ranker else 1.0
        self.log_sigmas = nn.Parameter(
            torch.zeros(2), requires_grad=config.contrastive and config.uncertainty
        )

    def forward(self, groups: Sequence[Group]) -> Outputs:
        """A logit and a `[CLS]` vector for each pair. Pairs of like length run together, to save padding."""
        device = self.log_sigmas.device
        encodings = self.vocabulary.encode([pair for group in groups for pair in group.pairs])
        batches = list(
            token_batches([len(each) for each in encodings], 32_768 if device.type == "cuda" else 2048)
        )
        logits, vectors = [], []
        for rows in batches:
            batch = self.vocabulary.pad([encodings[row] for row in rows])
            inputs = {name: torch.from_numpy(values).to(device) for name, values in batch.items()}
            result = self.classifier(**inputs, output_hidden_states=True)
            logits.append(result.logits[:, 0])
            vectors.append(result.hidden_states[-1][:, 0])
        order = torch.from_numpy(np.concatenate(batches).argsort()).to(device)
        return {
            "logit": self.weight * torch.cat(logits)[order].float(),
            "vector": torch.cat(vectors)[order].float(),
        }

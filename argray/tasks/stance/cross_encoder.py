"""The cross-encoder as it is trained."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from argray.models.checkpoint import find_checkpoint, load_pretrained
from argray.models.first_token import first_token_only
from argray.models.tokens import Tokenizer, token_batches
from argray.tasks.pairs.cross_encoder.network import freeze
from argray.tasks.stance.question import STANCES

_FROM_NLI = ("entailment", "contradiction", "neutral")
"""The label that each of `STANCES` starts from."""


class CrossEncoder(nn.Module):
    def __init__(self, encoder: str, max_tokens: int, frozen_layers: int) -> None:
        super().__init__()
        self.checkpoint, self.vocabulary = find_checkpoint(encoder), Tokenizer(encoder, max_tokens)
        labels = load_pretrained("AutoConfig", self.checkpoint).id2label
        places = {label.casefold(): int(place) for place, label in labels.items()}
        known = next((names for names in (_FROM_NLI, STANCES) if set(names) == set(places)), None)
        self.order = [places[name] for name in known] if known else [0, 1, 2]
        """Where the classifier puts each of `STANCES`. NLI checkpoints differ in this."""
        self.classifier = load_pretrained(
            "AutoModelForSequenceClassification",
            self.checkpoint,
            id2label=dict(zip(self.order, STANCES, strict=True)),
            label2id=dict(zip(STANCES, self.order, strict=True)),
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        ).train()
        first_token_only(self.classifier)
        for part in self.classifier.modules():
            if isinstance(part, nn.Dropout):  # one epoch cannot overfit, and dropout is slow on a CPU
                part.p = 0.0
        if frozen_layers:
            freeze(self.classifier.base_model, frozen_layers)

    def forward(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """A logit for each of `STANCES`. Pairs of like length run together, to save padding."""
        device, encodings = self.classifier.device, self.vocabulary.encode(pairs)
        budget = 32_768 if device.type == "cuda" else 1280
        batches, logits = list(token_batches([len(each) for each in encodings], budget)), []
        for rows in batches:
            batch = self.vocabulary.pad([encodings[row] for row in rows])
            inputs = {name: torch.from_numpy(values).to(device) for name, values in batch.items()}
            logits.append(self.classifier(**inputs).logits)
        return torch.cat(logits)[np.concatenate(batches).argsort().tolist()][:, self.order].float()

    def save(self, folder: Path) -> None:
        self.classifier.save_pretrained(folder)
        load_pretrained("AutoTokenizer", self.checkpoint).save_pretrained(folder)

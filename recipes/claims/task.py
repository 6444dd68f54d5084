"""Fine-tuning the cross-encoder from NLI's three labels to the claim reader's three questions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from argray.claims.reading.reader import BUILTIN, MAX_TOKENS, QUESTIONS
from argray.models.cross_encoder import CrossEncoder
from argray.models.deltas import write_delta
from argray.models.layers import arrays_of
from argray.tasks.pairs.cross_encoder.losses import listwise
from argray.training.batches import of_like_size
from argray.training.loop import Observer, Trainer
from argray.training.settings import TrainSettings
from argray.training.task import Outputs, Phase, Prepared
from recipes.claims.data import Example

BASE = "cross-encoder/nli-deberta-v3-xsmall"
_NLI = ("entailment", "contradiction", "neutral")
_FROZEN_LAYERS = 8
_ANSWERS = [(question, answer) for question, answers in QUESTIONS.items() for answer in answers]
_FROM_NLI = {
    "same": (0.4, 0, 0),
    "denial": (0, 0.4, 0),
    "near": (0.15, 0, 0.15),
    "neither": (0, 0.1, 0.3),
    "disputes": (0, 0.15, 0),
    "misses": (0.08, 0, 0.08),
}
"""An answer's output starts as this mix of NLI's, which are far too sure of these pairs."""


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = CrossEncoder(
            BASE, _NLI, max_tokens=MAX_TOKENS, frozen_layers=_FROZEN_LAYERS, dropout=0
        )
        nli = self.encoder.model.classifier.weight.data[self.encoder.order]
        mixes = torch.tensor([_FROM_NLI.get(answer, (0, 0, 0)) for _, answer in _ANSWERS])
        self.weight, self.bias = nn.Parameter((mixes @ nli).T.clone()), nn.Parameter(torch.zeros(len(mixes)))

    def forward(self, examples: Sequence[Example]) -> Outputs:
        texts: Any = [example.texts for example in examples]
        pooled = self.encoder.model.pooler(self.encoder(texts)[1][:, None])
        return {"logits": pooled @ self.weight + self.bias}

    def export(self, scratch: Path) -> dict[str, np.ndarray]:
        """Write the transformer's delta into the package, and return the two layers above it."""
        self.encoder.save(scratch)
        write_delta(scratch, BASE, BUILTIN)
        heads = {f"pooler.{name}": own.T for name, own in arrays_of(self.encoder.model.pooler.dense).items()}
        for question in QUESTIONS:
            columns = [asked == question for asked, _ in _ANSWERS]
            for name in ("weight", "bias"):
                heads[f"english.{question}.{name}"] = getattr(self, name).detach().numpy()[..., columns]
        return heads


class ClaimPhase(Phase[TrainSettings, Example]):
    """The only phase of a training whose examples are ready, and whose export is the recipe's."""

    def phases(self) -> list["ClaimPhase"]:
        return [self]

    def build(self, prepared: Prepared[Example]) -> Network:
        return Network()

    def parameter_groups(self, model: Network) -> list[dict[str, Any]]:
        last = {"params": [model.weight, model.bias], "lr": 3 * self.config.learning_rate}
        return [{"params": list(model.encoder.parameters())}, last]

    def loss(self, model: Any, outputs: Outputs, examples: Sequence[Example]) -> dict[str, Tensor]:
        logits = outputs["logits"]
        asked = [[question == one.question for question, _ in _ANSWERS] for one in examples]
        right = [answer in one.label.split("/") for one in examples for answer in QUESTIONS[one.question]]
        own, marked = (torch.tensor(marks, device=logits.device) for marks in (asked, right))
        return {"loss": listwise(logits[own], marked, [len(QUESTIONS[one.question]) for one in examples])}

    def batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[int]]:
        sizes = [len("".join(example.texts)) for example in examples]
        return of_like_size(random.permutation(len(examples)), sizes, self.config.batch_size, random)


class _Saver(Observer):
    def __init__(self, file: Path) -> None:
        self.file = file

    def checkpoint(self, trainer: Trainer, epoch_ended: bool) -> None:
        trainer.save(draft := self.file.with_suffix(".draft"))
        draft.replace(self.file)
        recent = np.mean(trainer.state.losses[-100:] or [trainer.state.history[-1]["loss"]])
        print(f"Step {trainer.state.step} of {trainer.steps}: loss {recent:.3f}", flush=True)


def fine_tuned(examples: Sequence[Example], out: Path) -> Network:
    """Train on the examples once. A rerun goes on from the checkpoint in `out`."""
    settings = {"epochs": 1, "batch_size": 32, "learning_rate": 2.5e-4, "warmup": 0.04, "out": str(out)}
    phase: Any = ClaimPhase(TrainSettings.parse(settings))
    file = out / "state.pt"
    trainer: Any = Trainer(phase, Prepared(examples, []), checkpoint=file if file.exists() else None)
    trainer.fit(_Saver(file))
    return trainer.model

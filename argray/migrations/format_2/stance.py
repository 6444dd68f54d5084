"""The cross-encoder of a format 2 stance model, which read a target and its paragraph as a plain pair."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from argray.models.encoder import Encoder
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.light.question import Question

_TARGET_CHARACTERS = 130


def _pair(question: Question) -> tuple[str, str]:
    target, reply = (" ".join(text.split()) for text in question.texts)
    return target[:_TARGET_CHARACTERS].rsplit(" ", 1)[0] if len(
        target
    ) > _TARGET_CHARACTERS else target, reply


def pair_logits(folder: Path, stored: Mapping[str, Any], runtime: InferenceSettings) -> Any:
    """Return a function from questions to their logits, as `StanceClassifier.read` is."""
    encoder = Encoder(folder, "logits", runtime, stored["max_tokens"])

    def read(questions: Sequence[Question]) -> np.ndarray:
        return encoder(list(map(_pair, questions)))[:, stored["order"]]

    return read

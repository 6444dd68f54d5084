"""The cross-encoder with the stance task's head."""

from argray.models.cross_encoder import CrossEncoder
from argray.tasks.pairs.data.rows import STANCES
from argray.tasks.stance.settings import TrainStanceConfig

_FROM_NLI = ("entailment", "contradiction", "neutral")
"""The NLI label that each of `STANCES` starts from."""


def stance_encoder(config: TrainStanceConfig) -> CrossEncoder:
    return CrossEncoder(
        config.encoder,
        STANCES,
        start_labels=_FROM_NLI,
        max_tokens=config.max_tokens,
        frozen_layers=config.frozen_layers,
        lora_rank=config.lora_rank,
        dropout=0.0,  # one epoch cannot overfit, and dropout is slow on a CPU
    )

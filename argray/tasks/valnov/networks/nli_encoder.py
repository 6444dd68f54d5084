"""The encoder that a model starts from, which is an NLI model unless the settings say otherwise."""

from pathlib import Path
from typing import Any

from argray.errors import UserError
from argray.models.checkpoint import load_pretrained
from argray.models.cross_encoder import CrossEncoder
from argray.models.first_token import BERT_LIKE
from argray.models.labels import NLI_LABELS, label_order
from argray.tasks.valnov.settings import Architecture


def check_encoder(checkpoint: Path, architecture: Architecture) -> None:
    config = load_pretrained("AutoConfig", checkpoint)
    if architecture.nli and not label_order(checkpoint, NLI_LABELS):
        raise UserError(
            f"{checkpoint} is no NLI model: its labels are {', '.join(config.id2label.values())}, and not "
            f"{', '.join(NLI_LABELS)}. Choose another --encoder, or give --no-nli."
        )
    if config.is_encoder_decoder:
        raise UserError(
            f"{checkpoint} is a {config.model_type} model, and an encoder such as RoBERTa is needed"
        )
    if architecture.method == "paper" and architecture.last_layer_only and config.model_type not in BERT_LIKE:
        raise UserError(f"--last-layer-only needs one of {', '.join(BERT_LIKE)}, not {config.model_type}")


def open_encoder(checkpoint: Path, architecture: Architecture, **options: Any) -> CrossEncoder:
    labels = NLI_LABELS if architecture.nli else ()
    return CrossEncoder(checkpoint, labels, max_tokens=architecture.max_tokens, **options)

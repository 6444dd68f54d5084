"""Loading the transformer that a model starts from, and what its NLI labels mean."""

from pathlib import Path
from typing import Any

from argray.errors import UserError
from argray.models.checkpoint import load_pretrained
from argray.models.first_token import BERT_LIKE
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.settings import Architecture

NLI_LABELS = ("entailment", "neutral", "contradiction")


def nli_order(config: Any) -> list[int]:
    """Where the model puts each of `NLI_LABELS`. Checkpoints differ in this."""
    places = {label.casefold(): int(place) for place, label in config.id2label.items()}
    if set(places) != set(NLI_LABELS):
        raise UserError(
            f"{config.name_or_path} is no NLI model: its labels are {', '.join(places)}, and not "
            f"{', '.join(NLI_LABELS)}. Choose another --encoder, or give --no-nli."
        )
    return [places[label] for label in NLI_LABELS]


def check_encoder(checkpoint: Path, architecture: Architecture) -> None:
    config = load_pretrained("AutoConfig", checkpoint)
    if architecture.nli:
        nli_order(config)
    if config.is_encoder_decoder:
        raise UserError(
            f"{checkpoint} is a {config.model_type} model, and an encoder such as RoBERTa is needed"
        )
    if architecture.method == "paper" and architecture.last_layer_only and config.model_type not in BERT_LIKE:
        raise UserError(f"--last-layer-only needs one of {', '.join(BERT_LIKE)}, not {config.model_type}")


def load_encoder(checkpoint: Path, nli: bool) -> Any:
    loader = "AutoModelForSequenceClassification" if nli else "AutoModel"
    return load_pretrained(loader, checkpoint, dtype="float32")


def forward_pair(argument: Argument) -> tuple[str, str]:
    """The paper's input: `topic:premise`, and then the conclusion."""
    topic, premise, conclusion = argument
    return f"{topic}: {premise}" if topic else premise, conclusion

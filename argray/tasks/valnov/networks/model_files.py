"""A model's two parts, the frozen and the trained, and how a model folder holds them."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from argray.models.checkpoint import load_pretrained
from argray.models.settings import InferenceSettings
from argray.models.weights import load_arrays
from argray.tasks.valnov.networks.frozen import Frozen
from argray.tasks.valnov.networks.heads import Heads
from argray.tasks.valnov.networks.last_layer import LowerLayers
from argray.tasks.valnov.networks.nli_encoder import load_encoder
from argray.tasks.valnov.networks.paper import PaperModel, WholeEncoder
from argray.tasks.valnov.networks.three_ways import Readings
from argray.tasks.valnov.settings import Architecture

ENCODER = "encoder"
_TRAINED = "trained.safetensors"


def frozen_part(
    checkpoint: Path, identity: str, architecture: Architecture, runtime: InferenceSettings
) -> Frozen | None:
    if architecture.method == "readings":
        return Readings(checkpoint, identity, architecture, runtime)
    return LowerLayers(checkpoint, identity, architecture, runtime) if architecture.last_layer_only else None


def save_model(model: nn.Module, checkpoint: Path, architecture: Architecture, folder: Path) -> None:
    """`encoder/` is the frozen encoder. Where nothing is frozen it is the validity network's, stored once."""
    trained = model.state_dict()
    whole = next((each for each in model.modules() if isinstance(each, WholeEncoder)), None)
    if whole:
        trained = {name: each for name, each in trained.items() if not name.startswith("networks.0.encoder.")}
    (whole.model if whole else load_encoder(checkpoint, architecture.nli)).save_pretrained(folder / ENCODER)
    load_pretrained("AutoTokenizer", checkpoint).save_pretrained(folder / ENCODER)
    save_file({name: each.contiguous() for name, each in trained.items()}, folder / _TRAINED)


def load_trained(folder: Path, architecture: Architecture) -> nn.Module:
    trained = {name: torch.from_numpy(array) for name, array in load_arrays(folder / _TRAINED).items()}
    paper = architecture.method == "paper"
    model = PaperModel(folder / ENCODER, architecture) if paper else Heads(len(trained["weight"]))
    model.load_state_dict(trained, strict=not paper or architecture.last_layer_only)
    return model.eval()

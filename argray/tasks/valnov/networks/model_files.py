"""A model's two parts, the frozen and the trained, and how a model folder holds them."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from argray.models.adapters import merged
from argray.models.cross_encoder import CrossEncoder
from argray.models.settings import InferenceSettings
from argray.models.weights import load_arrays
from argray.tasks.valnov.networks.frozen import FrozenEncoder
from argray.tasks.valnov.networks.heads import FeatureHeads
from argray.tasks.valnov.networks.last_layer import LowerLayers
from argray.tasks.valnov.networks.nli_encoder import open_encoder
from argray.tasks.valnov.networks.nli_features import NliFeatures
from argray.tasks.valnov.networks.paper import PaperModel
from argray.tasks.valnov.settings import Architecture

ENCODER = "encoder"
_TRAINED = "trained.safetensors"


def frozen_part(
    checkpoint: Path, weights_hash: str, architecture: Architecture, runtime: InferenceSettings
) -> FrozenEncoder | None:
    """Return the encoder layers that training leaves alone, or None if all are fine-tuned."""
    if architecture.method == "readings":
        return NliFeatures(checkpoint, weights_hash, architecture, runtime)
    return (
        LowerLayers(checkpoint, weights_hash, architecture, runtime) if architecture.last_layer_only else None
    )


def save_model(model: nn.Module, checkpoint: Path, architecture: Architecture, folder: Path) -> None:
    """Write the frozen encoder, or else the validity network's, to `encoder/`, and the rest beside it."""
    model = merged(model)
    fine_tuned = next((module for module in model.modules() if isinstance(module, CrossEncoder)), None)
    (fine_tuned or open_encoder(checkpoint, architecture)).save(folder / ENCODER)
    trained = {
        name: tensor.contiguous()
        for name, tensor in model.state_dict().items()
        if not name.startswith("networks.0.encoder.model.")
    }
    save_file(trained, folder / _TRAINED)


def load_trained(folder: Path, architecture: Architecture) -> nn.Module:
    trained = {name: torch.from_numpy(array) for name, array in load_arrays(folder / _TRAINED).items()}
    paper = architecture.method == "paper"
    model = PaperModel(folder / ENCODER, architecture) if paper else FeatureHeads(len(trained["weight"]))
    model.load_state_dict(trained, strict=not paper or architecture.last_layer_only)
    return model.eval()

"""Checkpoints that hold only what training changed, and name the checkpoint that it started from."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from argray.errors import UserError
from argray.files import cache_folder
from argray.models.cache import cached_files
from argray.models.checkpoint import (
    find_checkpoint,
    fingerprint,
    follow_revisions,
    hub_revision,
    load_pretrained,
    portable_name,
)
from argray.models.weights import load_arrays, remembered_digest, save_arrays

DELTA_CONFIG, DELTA_WEIGHTS = "delta.json", "delta.safetensors"
_STEPS = ".steps"


def _weights(checkpoint: Path) -> tuple[Any, dict[str, np.ndarray]]:
    """Return a transformer with no head, and its weights, which share its memory."""
    model = load_pretrained("AutoModel", checkpoint).float()
    named = model.state_dict().items()
    return model, {name: tensor.numpy() for name, tensor in named if not name.startswith("pooler.")}


def write_delta(trained: Path, base: str, folder: Path) -> None:
    """Store how a transformer differs from its base: a byte for each weight, and a step for each row."""
    before, arrays = _weights(find_checkpoint(base))[1], dict[str, np.ndarray]()
    for name, weights in _weights(trained)[1].items():
        if (change := weights - before[name]).any():
            steps = np.abs(change).max(-1, keepdims=True).clip(min=1e-12) / 127
            arrays |= {name: (change / steps).round().astype(np.int8), name + _STEPS: steps}
    config = {
        "checkpoint": portable_name(base),
        "revision": hub_revision(base),
        "fingerprint": fingerprint(base),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / DELTA_CONFIG).write_text(json.dumps(config, indent=2) + "\n")
    save_arrays(folder / DELTA_WEIGHTS, arrays)


def base_of(delta: Path) -> dict[str, str]:
    """Return the name and the hub revision of a delta's base, which is downloaded and checked."""
    config = json.loads((delta / DELTA_CONFIG).read_bytes())
    if config["revision"]:
        follow_revisions({config["checkpoint"]: config["revision"]})
    if fingerprint(config["checkpoint"]) != config.pop("fingerprint"):
        raise UserError(
            f"{delta} was trained on another version of {config['checkpoint']} than is found here"
        )
    return config


def _rebuild(delta: Path, target: Path) -> None:
    base, arrays = find_checkpoint(base_of(delta)["checkpoint"]), load_arrays(delta / DELTA_WEIGHTS)
    model, weights = _weights(base)
    for name in weights.keys() & arrays.keys():
        weights[name] += arrays[name] * arrays[name + _STEPS]
    model.save_pretrained(target)
    load_pretrained("AutoTokenizer", base).save_pretrained(target)


def whole_checkpoint(name: str | Path) -> Path:
    """Return a folder with all of a model's weights. A delta is joined to its base once, in the cache."""
    delta = Path(name)
    if not os.path.isfile(delta / DELTA_CONFIG):  # noqa: PTH113  (pathlib raises for a name that is too long)
        return find_checkpoint(name)
    digest = remembered_digest([delta / DELTA_CONFIG, delta / DELTA_WEIGHTS])
    return cached_files(cache_folder() / "models" / digest / "whole", lambda draft: _rebuild(delta, draft))

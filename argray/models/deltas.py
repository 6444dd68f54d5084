"""Checkpoints that hold only what was trained, and name the checkpoint that has the other weights."""

import json
import os
from pathlib import Path

from argray.errors import UserError
from argray.files import cache_folder
from argray.models.cache import cached_files
from argray.models.checkpoint import find_checkpoint, fingerprint, follow_revisions
from argray.models.weights import remembered_digest

DELTA_CONFIG, DELTA_WEIGHTS = "delta.json", "delta.safetensors"


def _rebuild(delta: Path, target: Path) -> None:
    """Join a delta's trained weights to its base model, and save a whole checkpoint in `target`."""
    from argray.models.cross_encoder import CrossEncoder

    config = json.loads((delta / DELTA_CONFIG).read_bytes())
    if config["revision"]:
        follow_revisions({config["base"]: config["revision"]})
    if fingerprint(whole_checkpoint(config["base"])) != config["fingerprint"]:
        raise UserError(f"{delta} was trained on another version of {config['base']} than is found here")
    encoder = CrossEncoder(config["base"], **config["options"])
    encoder.load_delta(delta)
    encoder.save(target)


def whole_checkpoint(name: str | Path) -> Path:
    """Return a folder with all of a model's weights. A delta is joined to its base once, in the cache."""
    delta = Path(name)
    if not os.path.isfile(delta / DELTA_CONFIG):  # noqa: PTH113  (pathlib raises for a name that is too long)
        return find_checkpoint(name)
    digest = remembered_digest([delta / DELTA_CONFIG, delta / DELTA_WEIGHTS])
    return cached_files(cache_folder() / "models" / digest / "whole", lambda draft: _rebuild(delta, draft))

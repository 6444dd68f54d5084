"""A scored folder of format 2 kept no record of what its trained models had seen."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from argray.errors import UserError
from argray.models.folder import read_manifest
from argray.training.seen import lineage


def lineage_from_model_folder(model: Mapping[str, Any]) -> Any:
    """Read a model's trainings from its own folder, or return None if that has moved or changed."""
    with suppress(UserError):
        if (manifest := read_manifest(model["name"]))["hash"] == model["hash"]:
            return lineage(manifest)
    return None

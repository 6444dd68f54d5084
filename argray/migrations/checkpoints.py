"""Reading the checkpoint of a training run that format 1 or 2 left unfinished."""

from typing import Any

_UNUSABLE = "classifier.", "light.weights.", "reader.classifier."
"""A pair model's checkpoint lacks its ranker, a light stance model's has no names for its weights, and a
stance cross-encoder's has another head."""


def upgraded_checkpoint(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the checkpoint, or an empty one where training must start again."""
    is_unusable = "phase" not in stored["state"] and any(
        name.startswith(_UNUSABLE) for name in stored["weights"]
    )
    return {} if is_unusable else stored

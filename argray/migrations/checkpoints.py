"""Reading the checkpoint of a training run that format 1 or 2 left unfinished."""

from typing import Any

_UNUSABLE = "classifier.", "light.weights."
"""A pair model's checkpoint lacks its ranker, and a light stance model's has no names for its weights."""


def _renamed(weights: dict[str, Any]) -> dict[str, Any]:
    """Rename an old stance checkpoint's weights, in which the transformer was called `classifier`."""
    return {name.replace("reader.classifier.", "reader.model."): tensor for name, tensor in weights.items()}


def upgraded_checkpoint(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the checkpoint as today's loop reads it, or an empty one where training must start again."""
    if "phase" not in stored["state"] and any(name.startswith(_UNUSABLE) for name in stored["weights"]):
        return {}
    state = stored["state"] | {"best_weights": _renamed(stored["state"]["best_weights"])}
    return stored | {"state": state, "weights": _renamed(stored["weights"])}

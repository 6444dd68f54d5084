"""Reading the checkpoint of a training run that format 1 or 2 left unfinished."""

import re
from typing import Any


def _renamed(weights: dict[str, Any]) -> dict[str, Any]:
    """Each task had its own cross-encoder, which called its transformer `classifier`."""
    old, new = "reader.classifier.", "reader.model."
    if "classifier.classifier.weight" in weights or "classifier.classifier.out_proj.weight" in weights:
        old, new = "classifier.", "encoder.model."  # the pair model
    return {re.sub(f"^{re.escape(old)}", new, name): tensor for name, tensor in weights.items()}


def upgraded_checkpoint(stored: dict[str, Any]) -> dict[str, Any]:
    state = stored["state"] | {"best_weights": _renamed(stored["state"]["best_weights"])}
    return stored | {"state": state, "weights": _renamed(stored["weights"])}

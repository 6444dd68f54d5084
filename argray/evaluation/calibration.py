"""Whether probabilities mean what they say."""

from typing import Any

import numpy as np

BINS = 5


def calibration(probabilities: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """Return the expected calibration error over bins of equal count, and the bins."""
    parts = [part for part in np.array_split(np.argsort(probabilities, kind="stable"), BINS) if len(part)]
    bins = [
        {
            "probability": float(probabilities[part].mean()),
            "accuracy": float(right[part].mean()),
            "n": len(part),
        }
        for part in parts
    ]
    error = sum(bucket["n"] * abs(bucket["probability"] - bucket["accuracy"]) for bucket in bins) / len(right)
    return {"error": error, "bins": bins}

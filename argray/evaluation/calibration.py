"""Whether probabilities mean what they say."""

from typing import Any

import numpy as np

BINS = 5


def calibration(probabilities: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """The expected calibration error over bins of equal count, and the bins."""
    parts = [part for part in np.array_split(np.argsort(probabilities, kind="stable"), BINS) if len(part)]
    bins = [
        {
            "probability": float(probabilities[part].mean()),
            "accuracy": float(right[part].mean()),
            "n": len(part),
        }
        for part in parts
    ]
    error = sum(each["n"] * abs(each["probability"] - each["accuracy"]) for each in bins) / len(right)
    return {"error": error, "bins": bins}

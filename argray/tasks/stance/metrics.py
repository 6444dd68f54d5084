"""Stance's metrics. A row's marks are its label, the prediction and its probability."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from argray.evaluation.benchmark import Prediction
from argray.evaluation.calibration import calibration
from argray.tasks.pairs.data.rows import STANCES
from argray.tasks.pairs.data.stances import Row

_UNLABELLED = -1


def confusion(marks: np.ndarray) -> np.ndarray:
    """Return the confusion matrix, with the labels down and the predictions across."""
    # The bootstrap calls this thousands of times. scikit-learn's F1 is 60 times as slow on 1,000 rows.
    labels, said = marks[marks[:, 0] != _UNLABELLED, :2].astype(int).T
    return np.bincount(3 * labels + said, minlength=9).reshape(3, 3)


def class_f1(counts: np.ndarray) -> dict[str, float]:
    """Return the F1 of each stance that is among the labels or the predictions."""
    totals = counts.sum(0) + counts.sum(1)
    return {name: float(2 * counts[n, n] / totals[n]) for n, name in enumerate(STANCES) if totals[n]}


def stance_calibration(marks: np.ndarray) -> dict[str, Any]:
    labels, said, claimed = marks[marks[:, 0] != _UNLABELLED].T
    return calibration(claimed, labels == said)


def stance_scores(marks: np.ndarray) -> dict[str, float]:
    """Return macro F1 and accuracy, and the calibration error if the marks include probabilities."""
    counts = confusion(marks)
    if not counts.any():  # a resample of partly labelled links
        return dict.fromkeys(
            ["stance_f1", "stance_accuracy", "stance_calibration_error"][: marks.shape[1]], 0
        )
    scores = {
        "stance_f1": float(np.mean(list(class_f1(counts).values()))),
        "stance_accuracy": float(counts.trace() / counts.sum()),
    }
    if marks.shape[1] > 2:
        scores["stance_calibration_error"] = stance_calibration(marks)["error"]
    return scores


def stance_marks(rows: Sequence[Row], predictions: Sequence[Prediction]) -> np.ndarray:
    """Return for each row its label, its predicted class and that class's probability."""
    marks = []
    for row, prediction in zip(rows, predictions, strict=True):
        probabilities = [
            prediction["p_agree"],
            prediction["p_disagree"],
            1 - prediction["p_agree"] - prediction["p_disagree"],
        ]
        said = STANCES.index(prediction["stance"])
        marks.append((STANCES.index(row.stance) if row.stance else _UNLABELLED, said, probabilities[said]))
    return np.array(marks, dtype=float)

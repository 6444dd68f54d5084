"""The shared task's metrics. A class that is never true and never predicted has an F1 of 0, as there."""

import functools
from collections.abc import Callable

import numpy as np

from argray.tasks.valnov.data.reading import ASPECTS

ClassScore = Callable[[np.ndarray], np.ndarray]

JOINT_CLASSES = ["invalid, not novel", "invalid, novel", "valid, not novel", "valid, novel"]


def confusion(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Return the confusion matrix, with a row for each true class."""
    # A bootstrap calls this 6,000 times. On 520 rows this and `class_f1` take 0.013 ms together, where
    # scikit-learn's `confusion_matrix` takes 2.3 ms and its `f1_score` 3.5 ms.
    return np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_f1(counts: np.ndarray) -> np.ndarray:
    return 2 * counts.diagonal() / np.maximum(1, counts.sum(0) + counts.sum(1))


@functools.lru_cache(maxsize=1 << 16)
def _expected_f1(true: int, rows: int, classes: int) -> float:
    """Return the expected F1, under uniformly random guesses, of a class with `true` rows."""
    from scipy.stats import binom

    guessed = np.arange(1, rows + 1)  # on average, `true / rows` of these guesses of the class are right
    return float(binom.pmf(guessed, rows, 1 / classes) @ (2 * guessed * true / rows / (guessed + true)))


def chance_f1(counts: np.ndarray) -> np.ndarray:
    """Return each class's expected F1 under uniformly random guesses, given these counts' true classes."""
    return np.array([_expected_f1(true, int(counts.sum()), len(counts)) for true in counts.sum(1).tolist()])


def joint_class(labels: np.ndarray) -> np.ndarray:
    """Return the index in `JOINT_CLASSES` of each row of validity and novelty labels."""
    return (labels > 0) @ np.array([2, 1])


def task_a_confusions(true: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
    """Return the joint and each aspect's confusion matrix. A borderline label is left out of both."""
    clear = true != 0
    both = clear.all(1)
    counts = {"valnov": confusion(joint_class(true[both]), joint_class(predicted[both]), 4)}
    for column, aspect in enumerate(ASPECTS):
        rows = clear[:, column]
        counts[aspect] = confusion(1 * (true[rows, column] > 0), 1 * (predicted[rows, column] > 0), 2)
    return counts


def task_b_confusions(true: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
    return {
        aspect: confusion(true[:, column] + 1, predicted[:, column] + 1, 3)
        for column, aspect in enumerate(ASPECTS)
    }


def _macro_f1s(confusions: dict[str, np.ndarray], f1: ClassScore) -> dict[str, float]:
    return {f"{name}_f1": float(f1(counts).mean()) for name, counts in confusions.items()}


def task_a_metrics(true: np.ndarray, predicted: np.ndarray, f1: ClassScore = class_f1) -> dict[str, float]:
    return _macro_f1s(task_a_confusions(true, predicted), f1)


def task_b_metrics(true: np.ndarray, predicted: np.ndarray, f1: ClassScore = class_f1) -> dict[str, float]:
    aspects = _macro_f1s(task_b_confusions(true, predicted), f1)
    return {"task_b_f1": sum(aspects.values()) / 2} | aspects

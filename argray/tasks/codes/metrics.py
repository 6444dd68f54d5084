"""The metrics of codes. For each row and code, the marks are the label, the answer and its probability."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from argray.codebook import Codebook
from argray.evaluation.calibration import calibration
from argray.tasks.codes.heads import BLANK


def labels_of(rows: Iterable[Mapping[str, str]], codes: Codebook) -> np.ndarray:
    """Return the number of each row's answer to each code, or `BLANK`."""
    numbers = {name: {answer: n for n, answer in enumerate(code.answers)} for name, code in codes.items()}
    return np.array(
        [[own[row[name]] if name in row else BLANK for name, own in numbers.items()] for row in rows]
    )


def confusion(marks: np.ndarray, answers: int) -> np.ndarray:
    """Return one code's confusion matrix, with the labels down and the predictions across."""
    labels, said = marks[marks[:, 0] != BLANK, :2].astype(int).T
    return np.bincount(answers * labels + said, minlength=answers**2).reshape(answers, answers)


def answer_f1(counts: np.ndarray, answers: Iterable[str]) -> dict[str, float]:
    """Return the F1 of each answer that is among the labels or the predictions."""
    totals = counts.sum(0) + counts.sum(1)
    return {answer: float(2 * counts[n, n] / totals[n]) for n, answer in enumerate(answers) if totals[n]}


def codes_calibration(marks: np.ndarray) -> dict[str, Any]:
    labels, said, claimed = marks[marks[:, :, 0] != BLANK].T
    return calibration(claimed, labels == said)


def codes_scores(marks: np.ndarray, codes: Codebook) -> dict[str, float]:
    """Return the codes' mean macro F1, accuracy, any calibration error, and each code's macro F1."""
    known, f1 = marks[marks[:, :, 0] != BLANK], {}
    for place, (name, code) in enumerate(codes.items()):
        if own := answer_f1(confusion(marks[:, place], len(code.answers)), code.answers):
            f1[name] = float(np.mean(list(own.values())))
    mean = float(np.mean(list(f1.values()) or 0))
    scores = {
        "codes_f1": mean,
        "codes_accuracy": float((known[:, 0] == known[:, 1]).sum() / max(1, len(known))),
    }
    if marks.shape[2] > 2:
        scores["codes_calibration_error"] = codes_calibration(marks)["error"] if f1 else 0.0
    return scores | {f"f1_{name}": f1.get(name, 0.0) for name in codes}

"""How far two labellers agree, on the links that both labelled."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from argray.audit.labels import Label
from argray.audit.shares import LabelledSample, ThreadTotals, estimate
from argray.evaluation import intervals


def kappa(classes_L2: np.ndarray) -> float:
    """Return Cohen's kappa of two columns of classes, or 1 if both hold the same single class."""
    # The bootstrap calls this thousands of times. scikit-learn's is 60 times as slow on 200 rows.
    first, second = (
        np.bincount(column, minlength=classes_L2.max() + 1) / len(column) for column in classes_L2.T
    )
    by_chance = first @ second
    return float((np.equal(*classes_L2.T).mean() - by_chance) / (1 - by_chance)) if by_chance < 1 else 1.0


def _share(same: Sequence[bool], threads: Sequence[str]) -> dict[str, float]:
    """Estimate the share of links on which two labellers agree, with its interval."""
    marks, (names, thread) = np.array(same, float)[:, None], np.unique(threads, return_inverse=True)
    found = estimate(
        LabelledSample(marks, marks, thread, np.ones(len(marks))), ThreadTotals.of(marks, thread, len(names))
    )
    return found.named(["same"])["same"]


def agreement(first: Mapping[str, Label], second: Mapping[str, Label], seed: int) -> dict[str, Any]:
    """Measure how far two labellers agree on target, scope, stance and each code. Targets get no kappa."""
    found = {}
    shared = [(first[name], second[name]) for name in sorted(first.keys() & second.keys())]
    fields = dict.fromkeys(["scope", "stance", *(field for one, _ in shared for field in one.given)])
    for aspect, field in (("target", "scope"), *zip(fields, fields, strict=True)):
        if not (both := [pair for pair in shared if all(field in label.given for label in pair)]):
            continue
        threads = [one.exchange.thread for one, _ in both]
        names, classes = np.unique(
            [[label.given[field] for label in pair] for pair in both], return_inverse=True
        )
        classes, beyond_chance = classes.reshape(-1, 2), None
        if aspect == "target":
            same = [a.accepts(b.scope, b.target_spans) or b.accepts(a.scope, a.target_spans) for a, b in both]
        else:
            same = np.equal(*classes.T).tolist()
            if len(names) > 1:
                beyond_chance = intervals.estimate(lambda rows: {"": kappa(rows)}, classes, threads, seed)[""]
        found[aspect] = {"n": len(both), "same": _share(same, threads), "kappa": beyond_chance}
    return found

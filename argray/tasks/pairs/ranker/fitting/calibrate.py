"""Fitting on dev data what the link model's probabilities mean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from argray.tasks.pairs.benchmarks.marks import is_right
from argray.tasks.pairs.data.rows import Labelled, Unquoted
from argray.tasks.pairs.ranker.outputs import SHORTLIST, PlattScaler, Shortlist, logit
from argray.tasks.pairs.ranker.ranker import Ranker

_PULL = 10
"""Towards the line that the model had, so that a few rows move it only a little."""


def _refitted(line: PlattScaler, marked: Sequence[tuple[float, bool]]) -> PlattScaler:
    """Refit a Platt scaler to (probability, was right) pairs, with a pull towards its old values."""
    if not marked:
        return line
    probabilities, right = np.array(marked, dtype=float).T

    def loss(new: np.ndarray) -> float:
        logits = new[0] * logit(probabilities) + new[1]
        return (np.logaddexp(0, logits) - right * logits).sum() + _PULL * np.square(new - line).sum()

    return PlattScaler(*minimize(loss, line).x.tolist())


def calibrated(ranker: Ranker, rows: Sequence[Labelled], found: Sequence[Shortlist]) -> Ranker:
    """Return the ranker with its probabilities calibrated on dev rows, whose shortlists are `found`.

    Quoted links tell how often a sentence is right, and nothing of scope. They count only where there
    are no others, since the model is never asked about a paragraph that follows a quote.
    """
    checked = list(zip(rows, found, strict=True))
    unquoted = [(row, shortlist) for row, shortlist in checked if isinstance(row, Unquoted)]
    hits = [
        (probability, is_right(row, start))
        for row, shortlist in unquoted or checked
        if row.target_spans and len(shortlist.sentences) > 1
        for (start, _), probability in zip(
            shortlist.sentences[:SHORTLIST], shortlist.probabilities, strict=False
        )
    ]
    raw = replace(ranker, hit=_refitted(ranker.hit, hits), calibration=PlattScaler())
    links = [(row, raw.predict(shortlist)) for row, shortlist in unquoted]
    claims = [(link.confidence, is_right(row, link.passage[0], link.scope)) for row, link in links]
    return replace(raw, calibration=_refitted(ranker.calibration, claims))

"""Choosing on dev data what the ranker's probabilities mean, and where `none` begins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from argray.pairs.benchmark import as_reply, is_right
from argray.pairs.data.rows import Link
from argray.pairs.linker import Shortlist, shortlists
from argray.pairs.ranker.documents import Documents
from argray.pairs.ranker.ranker import Calibration, Ranker

FEWEST_OF_A_CLASS = 30


def shortlist_of(link: Link, documents: Documents, ranker: Ranker) -> Shortlist:
    return shortlists(as_reply(link), documents, ranker)[0]


def calibrated(ranker: Ranker, links: Sequence[Link], found: Sequence[Shortlist]) -> Ranker:
    """`found` has the finished model's shortlists: of the links, and then of replies set against a wrong
    parent. The threshold best tells the two apart.

    With too few links for either step, the ranker is returned as it is.
    """
    true, wrong = list(found[: len(links)]), list(found[len(links) :])
    right = np.array([is_right(link, each.sentences[0][0]) for link, each in zip(links, true, strict=True)])
    if min(right.sum(), (~right).sum(), len(wrong)) < FEWEST_OF_A_CLASS:
        return ranker
    chances = np.array([each.chance for each in true + wrong])
    line = LogisticRegression().fit(Calibration.logit(chances[: len(true), None]), right)
    calibration = Calibration(float(line.coef_[0, 0]), float(line.intercept_[0]))
    let_through, kept, thresholds = roc_curve(np.arange(len(chances)) < len(true), calibration(chances))
    threshold = float(min(1, thresholds[np.argmax(kept - let_through)]))
    return replace(ranker, calibration=replace(calibration, threshold=threshold))

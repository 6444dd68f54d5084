"""Regression on a model's labels, corrected by a random sample of true ones, with errors clustered by thread.

A coefficient is that of the labelled links, plus a part of what the model's labels give on all links less
what they give on the labelled ones. Shapes are in the names: N rows, T threads, K terms.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

Figures = dict[str, float] | None
"""A coefficient, or None where the data cannot tell it."""

_REFITTED_THREADS = 1000
"""Leaving out a thread changes the Hessian too, but that matters only for those of most leverage."""
_RIDGE = 1e-9
_UNSUPPORTED = 1e5
"""A term with this many times the variance that the corpus would give it is separated, or has no data."""


class TiedTerms(ValueError):
    """Some terms, whose numbers are the arguments, are constant or follow from each other."""


class Design(NamedTuple):
    x_NK: np.ndarray
    y_N: np.ndarray
    thread_N: np.ndarray
    weight_N: np.ndarray


class Fit(NamedTuple):
    value_K: np.ndarray
    influence_TK: np.ndarray
    """How far leaving out each thread would move the coefficients, by one Newton step."""
    supported_K: np.ndarray
    """Whether a coefficient stays finite whichever thread is left out."""
    freedom_K: np.ndarray
    """The effective number of threads behind a coefficient, less one."""
    one_error_K: np.ndarray
    """The variance that one wrong label would add."""

    def figures(self, added_variance_K: np.ndarray | float = 0) -> list[Figures]:
        """Return each coefficient with its standard error, 95% interval and two-sided p-value."""
        value, error = self.value_K, np.sqrt((self.influence_TK**2).sum(0) + added_variance_K) + 1e-300
        half, p = error * stdtrit(self.freedom_K, 0.975), 2 * stdtr(self.freedom_K, -abs(value) / error)
        rows = np.column_stack([value, error, value - half, value + half, p]).tolist()
        return [
            dict(zip(("value", "se", "low", "high", "p"), row, strict=True)) if is_supported else None
            for row, is_supported in zip(rows, self.supported_K, strict=True)
        ]


def whitening(*designs: Design) -> np.ndarray:
    """Return the matrix that makes the terms uncorrelated, or refuse terms that depend on each other."""
    gram = sum(x.T @ (x * weight[:, None]) / weight.sum() for x, _, _, weight in designs) / len(designs)
    scale = np.sqrt(np.diag(gram)) + 1e-300
    values, vectors = np.linalg.eigh(gram / scale / scale[:, None])
    if values[0] < 1e-12:
        raise TiedTerms(*np.flatnonzero(abs(vectors[:, 0]) > 1e-4))
    return vectors / np.sqrt(values) / scale[:, None]


def fit(design: Design, logistic: bool, whiten_KK: np.ndarray, threads: int) -> Fit:
    """Fit a weighted logistic or linear model, and find each thread's influence on it."""
    x, y, weight = design.x_NK @ whiten_KK, design.y_N, design.weight_N / design.weight_N.sum()
    family = families.Binomial() if logistic else families.Gaussian()
    with warnings.catch_warnings(action="ignore"):  # separation is found below, term by term
        fitted = GLM(y, x, family, var_weights=weight * len(y)).fit()
        mean = fitted.mu
    by_thread = sparse.csr_array((weight, (design.thread_N, np.arange(len(y)))), (threads, len(y)))
    spread = family.variance(mean)[:, None]
    hessian = x.T @ (x * spread * weight[:, None]) + _RIDGE * np.eye(x.shape[1])
    inverse, scores = np.linalg.inv(hessian), by_thread @ (x * (y - mean)[:, None])

    heavy = np.argsort(by_thread @ ((x @ inverse) * x * spread).sum(1))[-_REFITTED_THREADS:]
    own = np.stack([by_thread[heavy] @ (x * spread * column[:, None]) for column in x.T], 1)
    without = whiten_KK @ np.linalg.inv(hessian - own)
    influence = scores @ inverse @ whiten_KK.T
    influence[heavy] = np.einsum("tjk,tk->tj", without, scores[heavy])
    inflation = abs(without * whiten_KK).sum(2).max(0) / (whiten_KK**2).sum(1)

    pull = (x @ inverse @ whiten_KK.T) ** 2 * weight[:, None]
    expected = by_thread @ (pull * spread) + 1e-100
    freedom = expected.sum(0) ** 2 / (expected**2).sum(0) - 1
    one_error = (weight**2 @ pull**2) / (weight @ pull + 1e-100) * (1 if logistic else 4 * y.var())
    return Fit(whiten_KK @ fitted.params, influence, inflation < _UNSUPPORTED, freedom.clip(1), one_error)


def _corrected(labelled: Fit, whole: Fit, sampled: Fit, unseen_K: np.ndarray) -> list[Figures]:
    """Correct each coefficient. `whole` and `sampled` are fits to the model's labels."""
    shift = whole.influence_TK - sampled.influence_TK
    best = -(labelled.influence_TK * shift).sum(0) / ((shift**2).sum(0) + unseen_K + 1e-300)
    trust = np.where(whole.supported_K & sampled.supported_K & (abs(shift).max(0) > 1e-9), best.clip(0, 1), 0)
    both = labelled._replace(
        value_K=labelled.value_K + trust * (whole.value_K - sampled.value_K),
        influence_TK=labelled.influence_TK + trust * shift,
    )
    return both.figures(trust**2 * unseen_K)


def _exposed(true: Design, said: Design) -> np.ndarray:
    """Return which terms a wrong label would move much. Controls beside a labelled predictor are not."""
    differs = (true.x_NK != said.x_NK).any(0)
    return differs | (np.ptp(true.x_NK, axis=0) == 0) | (true.y_N != said.y_N).any() | ~differs.any()


def coefficients(
    naive: Design, true: Design, rows: np.ndarray | None, logistic: bool, guess_N: np.ndarray | None = None
) -> dict[str, list[Figures]]:
    """Return each term's `naive`, `corrected` and `labels_alone` figures.

    `rows` places each row of `true` in `naive`, and is None where no model gave the labels. `guess_N` is
    the model's probability of the outcome, which corrects more precisely than its likeliest answer does.
    """
    how = logistic, whitening(naive, true), naive.thread_N.max() + 1
    labelled = fit(true, *how)
    alone = labelled.figures()
    if rows is None:
        return {"naive": [None] * len(alone), "corrected": alone, "labels_alone": alone}
    raw, proxy = fit(naive, *how), naive if guess_N is None else naive._replace(y_N=guess_N)
    said = true._replace(x_NK=proxy.x_NK[rows], y_N=proxy.y_N[rows])
    # A model with no error on a few labels is not perfect, so the variance allows for one error more.
    unseen = labelled.one_error_K * _exposed(true, said)
    fixed = _corrected(labelled, raw if guess_N is None else fit(proxy, *how), fit(said, *how), unseen)
    return {"naive": raw.figures(), "corrected": fixed, "labels_alone": alone}

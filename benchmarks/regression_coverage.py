"""How often the 95% intervals of `audit --formula` hold the true coefficient, where the model is biased.

python benchmarks/regression_coverage.py [--draws N]

Each draw makes up a corpus whose threads differ in size and in how much they disagree, and labels a random
sample of it. The model calls more links `disagree` the deeper they are, under one flair, and where they have
many votes. A reply has `won` if its score is over 2.
The true coefficients are those of the same formula on the true labels of 15,000 threads.
"""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from statsmodels.genmod.families import Binomial, Gaussian
from statsmodels.genmod.generalized_linear_model import GLM

from argray.audit.regression import Design, coefficients


class Case(NamedTuple):
    formula: str = "disagree ~ depth + flair"
    threads: int = 100
    labels: int = 300
    rate: float = 0.0
    """The log odds that a link disagrees, before its depth, flair and thread."""
    bias: float = 1.0
    """A factor on the model's errors."""

    @property
    def names(self) -> list[str]:
        return self.formula.split()[::2]


CASES = {
    "as the outcome": Case(),
    "100 labels": Case(labels=100),
    "20 threads": Case(threads=20),
    "a rare outcome": Case(rate=-2.5),
    "a nearly perfect model": Case(bias=0.05),
    "as a predictor, linear": Case("score ~ disagree + depth"),
    "as a predictor, logistic": Case("won ~ disagree + flair"),
}


def corpus(case: Case, random: np.random.Generator) -> tuple[Design, Design]:
    """Make up a corpus, and return its design by the model's labels and by the true ones."""
    thread = np.repeat(np.arange(case.threads), np.ceil(random.lognormal(2.7, 0.8, case.threads)).astype(int))
    size, flair = len(thread), (np.arange(case.threads) % 3 == 0)[thread]
    mood, depth = random.normal(0, 0.6, case.threads)[thread], random.geometric(0.35, size)
    truth = random.random(size) < expit(case.rate - 0.6 + 0.15 * depth + 0.7 * flair + mood)
    score = 2 - truth - 0.1 * depth + mood + random.normal(0, 1.5, size)
    swayed = random.random(size) < case.bias * (0.02 * depth + 0.15 * flair + 0.1 * (score > 2))
    said = swayed | (truth ^ (random.random(size) < 0.08 * case.bias))

    def design(disagree: np.ndarray) -> Design:
        known = {"disagree": disagree, "depth": depth, "flair": flair, "score": score, "won": score > 2}
        y, *x = (known[name].astype(float) for name in case.names)
        return Design(np.column_stack([np.ones(size), *x]), y, thread, np.ones(size))

    return design(said), design(truth)


def coverage(case: Case, draws: int) -> pd.DataFrame:
    """Return for each term how often each interval holds the truth, and how much the model narrows it."""
    random, logistic, outcomes = np.random.default_rng(0), case.names[0] != "score", []
    _, large = corpus(case._replace(threads=15_000), random)
    truth = GLM(large.y_N, large.x_NK, Binomial() if logistic else Gaussian()).fit().params
    for _ in range(draws):
        naive, true = corpus(case, random)
        rows = random.permutation(len(true.y_N))[: case.labels]
        found = coefficients(naive, Design(*(array[rows] for array in true)), rows, logistic)
        for term, wanted, *figures in zip(
            ["Intercept", *case.names[1:]], truth, *found.values(), strict=True
        ):
            row = {"term": term, "given": all(figures)}
            if all(figures):
                row |= {
                    kind: float(f["low"] <= wanted <= f["high"])
                    for kind, f in zip(found, figures, strict=True)
                }
                row["narrower"] = 1 - figures[1]["se"] / figures[2]["se"]
            outcomes.append(row)
    return pd.DataFrame(outcomes).groupby("term", sort=False).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=600)
    draws = parser.parse_args().draws
    for name, case in CASES.items():
        print(f"\n{name}: {case.formula}\n{coverage(case, draws).round(3)}", flush=True)


if __name__ == "__main__":
    main()

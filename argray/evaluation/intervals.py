"""95% intervals and paired tests, by bootstrap over groups of rows (threads, topics)."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

RESAMPLES = 2000

Statistic = Callable[[np.ndarray], Mapping[str, float]]
"""Named metrics from marks, which have one row for each row of the data."""

Figures = dict[str, dict[str, float]]


def _bootstrap(
    statistic: Callable[..., Mapping[str, float]], groups: Sequence[str], seed: int, runs: int = 1
) -> Iterator[tuple[str, float, np.ndarray]]:
    """Yield each metric's name, its value, and its value in each resample. `statistic` takes row numbers.

    Rows of one group are alike, so a group is drawn whole. A lone group is drawn row by row.
    Several `runs` are drawn too, and `statistic` then also takes their numbers.
    """
    from scipy.stats import bootstrap  # slow to import, and scoring needs no intervals

    rows, group_of_row = np.arange(len(groups)), np.unique(groups, return_inverse=True)[1]
    units = group_of_row if group_of_row.any() else rows
    every_run = [np.arange(runs)] * (runs > 1)
    count, values = units.max() + 1, statistic(rows, *every_run)

    def resampled(drawn: np.ndarray, *drawn_runs: np.ndarray) -> list[float]:
        metrics = statistic(np.repeat(rows, np.bincount(drawn, minlength=count)[units]), *drawn_runs)
        return [metrics[name] for name in values]

    sample = np.arange(max(2, count)) % count  # SciPy refuses a sample of one
    result = bootstrap(
        [sample, *every_run], resampled, n_resamples=RESAMPLES, batch=50, method="percentile", rng=abs(seed)
    )
    return zip(values, values.values(), result.bootstrap_distribution, strict=True)


def _figure(value: float, draws: np.ndarray) -> dict[str, float]:
    """Return a value with the 95% percentile interval of its bootstrap draws."""
    low, high = np.percentile(draws, [2.5, 97.5])
    return {"value": float(value), "low": float(min(low, value)), "high": float(max(high, value))}


def estimate(statistic: Statistic, marks: np.ndarray, groups: Sequence[str], seed: int = 0) -> Figures:
    """Return each metric's `value`, with the `low` and `high` of its bootstrap interval."""
    metrics = _bootstrap(lambda rows: statistic(marks[rows]), groups, seed)
    return {name: _figure(value, draws) for name, value, draws in metrics}


def compare(
    statistic: Statistic, marks: np.ndarray, other: np.ndarray, groups: Sequence[str], seed: int = 0
) -> Figures:
    """Return each metric on `marks` less that on `other`, with a paired interval and a two-sided `p`."""

    def difference(rows: np.ndarray) -> dict[str, float]:
        ours = statistic(marks[rows])
        return {name: ours[name] - value for name, value in statistic(other[rows]).items()}

    figures = {}
    for name, value, draws in _bootstrap(difference, groups, seed):
        tail = int(min((draws <= 0).sum(), (draws >= 0).sum()))
        figures[name] = _figure(value, draws) | {"p": min(1.0, 2 * (tail + 1) / (RESAMPLES + 1))}
    return figures


def over_runs(
    statistic: Statistic,
    marks: Sequence[np.ndarray],
    others: Sequence[np.ndarray],
    groups: Sequence[str],
    seed: int = 0,
) -> Figures:
    """Return each metric's mean over trainings with several seeds, less that of any `others` of those seeds.

    The interval resamples the trainings as well as the groups.
    """

    def mean(rows: np.ndarray, runs: Sequence[int] = (0,)) -> dict[str, float]:
        total: dict[str, float] = {}
        for run, times in Counter(runs).items():
            less = statistic(others[run][rows]) if others else {}
            for name, value in statistic(marks[run][rows]).items():
                total[name] = total.get(name, 0) + (value - less.get(name, 0)) * times / len(runs)
        return total

    return {name: _figure(value, draws) for name, value, draws in _bootstrap(mean, groups, seed, len(marks))}

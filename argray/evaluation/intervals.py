"""95% intervals and paired tests, by bootstrap over groups of rows (threads, topics)."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

RESAMPLES = 2000

Statistic = Callable[[np.ndarray], Mapping[str, float]]
"""Named metrics from marks, which have one row for each row of the data."""

Figures = dict[str, dict[str, float]]


def _resamples(groups: Sequence[str], seed: int) -> Iterator[np.ndarray]:
    """Row numbers. Rows of one group are alike, so a group is drawn whole; a lone group, row by row."""
    names, group_of_row = np.unique(np.asarray(groups, dtype=object), return_inverse=True)
    rows = np.arange(len(groups))
    if len(names) == 1:
        group_of_row = rows
    count = group_of_row.max() + 1
    random = np.random.default_rng(abs(seed))
    for _ in range(RESAMPLES):
        yield np.repeat(rows, np.bincount(random.integers(count, size=count), minlength=count)[group_of_row])


def _figure(value: float, draws: Sequence[float]) -> dict[str, float]:
    low, high = np.percentile(draws, [2.5, 97.5])
    return {"value": float(value), "low": float(min(low, value)), "high": float(max(high, value))}


def estimate(statistic: Statistic, marks: np.ndarray, groups: Sequence[str], seed: int = 0) -> Figures:
    """Each metric's `value`, `low` and `high`."""
    draws = [statistic(marks[rows]) for rows in _resamples(groups, seed)]
    return {name: _figure(value, [draw[name] for draw in draws]) for name, value in statistic(marks).items()}


def compare(
    statistic: Statistic, marks: np.ndarray, other: np.ndarray, groups: Sequence[str], seed: int = 0
) -> Figures:
    """Each metric that `other` has: that on `marks` less its own, for the same rows, with a two-sided `p`."""

    def difference(rows: np.ndarray) -> dict[str, float]:
        ours = statistic(marks[rows])
        return {name: ours[name] - value for name, value in statistic(other[rows]).items()}

    draws = [difference(rows) for rows in _resamples(groups, seed)]
    figures = {}
    for name, value in difference(np.arange(len(marks))).items():
        drawn = np.array([draw[name] for draw in draws])
        tail = min((drawn <= 0).sum(), (drawn >= 0).sum())
        figures[name] = _figure(value, drawn.tolist()) | {
            "p": min(1.0, 2 * (int(tail) + 1) / (RESAMPLES + 1))
        }
    return figures

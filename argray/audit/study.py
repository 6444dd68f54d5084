"""What an audit knows of every link, with no text: enough for a regression, and for a data archive."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

NO_NUMBER = ("", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "null", "NULL")
"""What stands for a missing value in a column of numbers."""


class Study(NamedTuple):
    """Each table but `labels` has a row for each link, numbered from 0."""

    links: pd.DataFrame
    """A link's `thread`, its `stratum` in the draw and its `weight`, and `p_NAME` for each indicator."""
    predicted: pd.DataFrame
    """The model's stance, scope and codes. A code that no model scored has no column."""
    labels: pd.DataFrame
    """The same from each labeller, indexed by the link's number."""
    indicators: Mapping[str, Mapping[str, str]]
    """For stance, scope and each code, the answer that each variable of 0 or 1 stands for."""

    def sample(self, names: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the labels that give all of these, and their weights. None is left if a stratum has none."""
        labels, stratum = self.labels[names].dropna(), self.links.stratum.to_numpy()
        rows, sizes = labels.index.to_numpy(), np.bincount(stratum)
        taken = np.bincount(stratum[np.unique(rows)], minlength=len(sizes))
        if sizes[taken == 0].any():
            return labels[:0], np.zeros(0)
        stands_for = sizes[stratum[rows]] / taken[stratum[rows]]
        return labels, self.links.weight.to_numpy()[rows] * stands_for / np.bincount(rows)[rows]

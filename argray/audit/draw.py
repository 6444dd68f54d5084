"""Which links are checked. The seed puts all links in an order, and a sample is the start of it.

So a larger sample holds a smaller one, and the first rows of a sample are a random sample too.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from argray.errors import UserError


def _lots(ids: Iterable[str], seed: int) -> np.ndarray:
    """Hash each id to two random numbers that do not depend on the other ids or their order."""
    digests = (hashlib.blake2b(f"{seed}/{link}".encode(), digest_size=16).digest() for link in ids)
    return np.frombuffer(b"".join(digests), "<u8").reshape(-1, 2)


@dataclass(frozen=True)
class Draw:
    order: np.ndarray
    """The links' row numbers, in the order in which they are drawn."""
    strata: pd.Categorical
    """Each link's group. The groups take turns in the draw for as long as they have links."""

    @classmethod
    def of(cls, ids: pd.Index, seed: int, strata: pd.Categorical | None = None) -> Self:
        """Put the links in the seed's random order, in which the strata take turns."""
        strata = pd.Categorical.from_codes(np.zeros(len(ids), int), ["all"]) if strata is None else strata
        first, second = _lots(ids, seed).T
        order = np.argsort(first, kind="stable")
        turns = pd.Series(order).groupby(strata.codes[order]).cumcount()
        return cls(order[np.lexsort((second[order], turns))], strata)

    def probabilities(self, rows: np.ndarray) -> dict[str, float]:
        """Return each stratum's sampling probability, given that `rows` are the sample."""
        sizes, taken = (
            np.bincount(codes, minlength=len(self.strata.categories))
            for codes in (self.strata.codes, self.strata.codes[rows])
        )
        if len(empty := self.strata.categories[taken == 0]):
            raise UserError(
                f"--balance makes {len(sizes):,} groups, and {empty[0]!r} has no link among these "
                f"{len(rows):,}. Every group needs labels: draw and label more, or make fewer groups."
            )
        return dict(zip(self.strata.categories, (taken / sizes).tolist(), strict=True))

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """Return the number of links in the corpus that each sampled row stands for."""
        return 1 / np.array([*self.probabilities(rows).values()])[self.strata.codes[rows]]

    def passed_over(self, rows: np.ndarray) -> int:
        """Count the links that the draw puts before the last of `rows`, and that `rows` skips."""
        return int(np.flatnonzero(np.isin(self.order, rows))[-1]) + 1 - len(rows)

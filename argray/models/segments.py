"""Sums and maxima over runs of rows: what `reduceat` gives, several times faster where rows are long.

`starts` has each run's first row. No run is empty.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array


def sums(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    count = len(rows)
    return csr_array((np.ones(count, rows.dtype), np.arange(count), np.append(starts, count))) @ rows


def maxima(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.array([np.maximum.reduce(rows[a:b]) for a, b in pairwise([*starts.tolist(), len(rows)])])

"""Sums over runs of rows: what `reduceat` gives, several times faster where rows are long.

`starts` has each run's first row. No run is empty.
"""

import numpy as np
from scipy.sparse import csr_array


def sums(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Sum each run of rows, where the runs begin at `starts`."""
    count = len(rows)
    return csr_array((np.ones(count, rows.dtype), np.arange(count), np.append(starts, count))) @ rows

"""Batches that waste little on padding."""

from collections.abc import Sequence

import numpy as np

_BATCHES_A_POOL = 12


def of_like_size(
    order: np.ndarray, sizes: Sequence[float], batch_size: int, random: np.random.Generator
) -> list[list[int]]:
    """Batch the examples in about this order. Each half of a batch holds examples of like size.

    Size goes with an example's source, so a whole batch of one size would pull training one way.
    """
    half, shuffled = max(1, batch_size // 2), list[int]()
    for start in range(0, len(order), batch_size * _BATCHES_A_POOL):
        pool = sorted(order[start : start + batch_size * _BATCHES_A_POOL].tolist(), key=sizes.__getitem__)
        halves = [pool[at : at + half] for at in range(0, len(pool), half)]
        shuffled += [example for place in random.permutation(len(halves)) for example in halves[place]]
    return [shuffled[start : start + batch_size] for start in range(0, len(shuffled), batch_size)]

"""Ranking a context's blocks against an argument with FAISS, and keeping some."""

import functools
import random
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from argray.ace.settings import Selection

_MOST_NEIGHBOURS_ON_A_GPU = 2048


@functools.cache
def _gpu() -> Any:
    """Return FAISS's GPU resources, or None unless `faiss-gpu` is installed and sees a GPU."""
    import faiss

    return faiss.StandardGpuResources() if faiss.get_num_gpus() else None


def similarities(arguments: np.ndarray, blocks: np.ndarray, on_gpu: bool = False) -> np.ndarray:
    """Return the cosines of unit vectors, with a row for each argument and a column for each block."""
    # On macOS, FAISS and torch each bring an OpenMP runtime, and the second one to start aborts the process.
    if sys.platform == "darwin" or not (len(arguments) and len(blocks)):
        return arguments @ blocks.T
    import faiss

    count, threads = len(blocks), faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # a context is too small for more, and a forked process has lost the others
    try:
        if on_gpu and count <= _MOST_NEIGHBOURS_ON_A_GPU and _gpu():
            found, order = faiss.knn_gpu(_gpu(), arguments, blocks, count, metric=faiss.METRIC_INNER_PRODUCT)
        else:
            found, order = faiss.knn(arguments, blocks, count, metric=faiss.METRIC_INNER_PRODUCT)
    finally:
        faiss.omp_set_num_threads(threads)
    cosines = np.zeros_like(found)
    np.put_along_axis(cosines, order, found, axis=1)
    return cosines


def select(
    cosines: Sequence[float] | np.ndarray, count: int, selection: Selection, seed: str = ""
) -> list[int]:
    """Return the indices of the blocks to keep, the most wanted first. `seed` fixes a random selection."""
    if selection == "none":
        return []
    if selection == "random":
        generator = random.Random(seed.encode(errors="replace"))
        return generator.sample(range(len(cosines)), min(count, len(cosines)))
    return sorted(range(len(cosines)), key=cosines.__getitem__, reverse=selection == "most")[:count]

"""Nearest neighbours with FAISS: exact while the corpus is small, and compressed beyond that.

A compressed index sorts the vectors into lists, by k-means, and keeps four bits for every two dimensions.
A search reads the nearest lists, and then ranks the best few anew from their vectors on disk.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from upath import UPath

from argray.claims.index.isolation import faiss

EXACT_MOST = 50_000
"""An index of up to this many sentences is exact."""
RECALL = 0.97
"""The target recall of the ten nearest neighbours. A search reads as many lists as this takes."""
_POINTS_A_LIST = 50
_MOST_LISTS_READ = 1000
_SPARE = 30
"""Candidates, beyond those asked for, that are ranked anew."""
_QUERIES_AT_ONCE = 256

Index = Any
"""FAISS declares no types."""
Found = tuple[np.ndarray, np.ndarray]
"""For each query, similarities and rows, the nearest first. A row is -1 where there are too few."""
ReadRows = Callable[[np.ndarray], np.ndarray]
Search = Callable[[np.ndarray, np.ndarray, int], Found]


def to_bytes(index: Index) -> bytes:
    return faiss.serialize_index(index).tobytes()


def read_index(path: UPath) -> Index:
    with path.open("rb") as file:
        return faiss.read_index(faiss.PyCallbackIOReader(file.read))


def _fastest(flat: Index, on_gpu: bool) -> Index:
    """Move a flat index to the GPUs, if they are wanted and FAISS can use them."""
    return faiss.index_cpu_to_all_gpus(flat) if on_gpu and faiss.get_num_gpus() else flat


def exact(width: int, parts: Iterable[np.ndarray]) -> Index:
    """Build an exact inner-product index of the vectors."""
    index = faiss.IndexFlatIP(width)
    for vectors in parts:
        index.add(vectors)
    return index


def training_size(count: int) -> int:
    """Return how many of `count` vectors to train a compressed index on."""
    return min(count, _POINTS_A_LIST * round(2 * count**0.5))


def trained(sample: np.ndarray, on_gpu: bool = False) -> Index:
    """Train an empty compressed index on a sample of `training_size` vectors."""
    width, lists = sample.shape[1], max(1, len(sample) // _POINTS_A_LIST)
    parts = width if width % 2 else width // 2
    index: Index = faiss.index_factory(width, f"IVF{lists},PQ{parts}x4np", faiss.METRIC_INNER_PRODUCT)
    assigner = _fastest(faiss.IndexFlatIP(width), on_gpu)  # named, since the index does not own it
    index.clustering_index = assigner
    index.train(sample)
    index.clustering_index = None
    return index


def encoder(empty: Index, on_gpu: bool = False) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that compresses each vector to a row of bytes: its list and its code."""
    centres = _fastest(exact(empty.d, [empty.quantizer.reconstruct_n()]), on_gpu)

    def encode(vectors: np.ndarray) -> np.ndarray:
        codes = np.empty((len(vectors), empty.sa_code_size()), np.uint8)
        lists = centres.assign(vectors, 1)
        empty.encode_vectors(len(vectors), *map(faiss.swig_ptr, (vectors, lists, codes)), True)
        return codes

    return encode


def merged(empty: Index, parts: Iterable[np.ndarray]) -> Index:
    """Join the shards' codes into one fast-scan index, with rows numbered on from shard to shard."""
    whole = faiss.clone_index(empty)
    for codes in parts:
        whole.add_sa_codes(codes, np.arange(whole.ntotal, whole.ntotal + len(codes)))
    content = faiss.serialize_index(faiss.IndexIVFPQFastScan(whole))  # which only borrows from `whole`
    del whole
    return faiss.deserialize_index(content)


def is_exact(index: Index) -> bool:
    return isinstance(index, faiss.IndexFlat)


def search(index: Index, read: ReadRows, queries: np.ndarray, count: int) -> Found:
    """Find each query's nearest rows. A compressed index's candidates are reranked by true vectors."""
    if is_exact(index):
        return index.search(queries, count)
    _, rows = index.search(queries, count + max(count, _SPARE))
    similarities = np.empty(rows.shape, np.float32)
    for start in range(0, len(rows), _QUERIES_AT_ONCE):
        some = slice(start, start + _QUERIES_AT_ONCE)
        vectors = read(rows[some].clip(0).ravel()).reshape(*rows[some].shape, -1)
        similarities[some] = (vectors @ queries[some, :, None])[..., 0]
    similarities[rows < 0] = -np.inf
    order = np.argsort(-similarities, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(similarities, order, 1), np.take_along_axis(rows, order, 1)


def _truly_nearest(queries: np.ndarray, parts: Iterable[np.ndarray], count: int) -> Found:
    """Find each query's nearest rows by exact search, with one shard in memory at a time."""
    best, start = faiss.ResultHeap(len(queries), count, keep_max=True), 0
    for vectors in filter(len, parts):
        similarities, rows = faiss.knn(queries, vectors, count, metric=faiss.METRIC_INNER_PRODUCT)
        best.add_result(similarities, start + rows)
        start += len(vectors)
    best.finalize()
    return best.D, best.I


def calibrate(index: Index, queries: np.ndarray, parts: Iterable[np.ndarray]) -> float:
    """Set how many lists a search reads, and return its recall. The queries are in the index themselves.

    Ranking anew is exact, so a true neighbour is found whenever it is a candidate.
    """
    similarities, rows = _truly_nearest(queries, parts, 12)
    untied = similarities[:, 10] > similarities[:, 11] + 1e-5  # or either sentence would do
    queries, truth, index.nprobe = queries[untied], rows[untied, 1:11], min(8, index.nlist)
    while len(queries):
        _, candidates = index.search(queries, 11 + _SPARE)
        recall = float((truth[:, :, None] == candidates[:, None]).any(2).mean())
        if recall >= RECALL or index.nprobe >= min(index.nlist, _MOST_LISTS_READ):
            return recall
        index.nprobe = min(index.nlist, round(index.nprobe * 1.25))
    return 1.0


def among(queries: np.ndarray, vectors: np.ndarray, count: int) -> Found:
    """Find each query's nearest among some vectors, exactly."""
    return faiss.knn(queries, vectors, min(count, len(vectors)), metric=faiss.METRIC_INNER_PRODUCT)


def centres(sample: np.ndarray, count: int) -> np.ndarray:
    """Return the centres of so many cells, by spherical k-means."""
    means = faiss.Kmeans(sample.shape[1], count, spherical=True, min_points_per_centroid=1)
    means.train(sample)
    return means.centroids

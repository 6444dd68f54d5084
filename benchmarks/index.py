"""The index's recall, size, speed and growth: python -m benchmarks.index INDEX

INDEX is a folder that `argray index` wrote. It is built again from its stored vectors, in this process and
compressed whatever its size: first a tenth of its shards, then all. Times are CPU seconds on one thread.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import faiss
import numpy as np

from argray.claims.index import nearest
from argray.claims.index.building import IndexBuilder
from argray.claims.index.folder import Store, gathered
from argray.commands.index import compress
from argray.files import locate, names_in

QUERIES, ALONE = 1000, 30


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def build(store: Store) -> tuple[bytes, float]:
    with tempfile.TemporaryDirectory() as work:
        builder = IndexBuilder(store, locate(work))
        seconds = {"compress": timed(lambda: compress(builder, None))[1]}
        (index, _), seconds["merge"] = timed(builder.searchable)
    print(
        f"{len(store):,} sentences:", *(f"{name} {each:.1f} s" for name, each in seconds.items()), flush=True
    )
    return index, sum(seconds.values())


def ask(store: Store, content: bytes) -> None:
    """Other sentences than those that set the search's effort. A query's own sentence does not count."""
    index: nearest.Index = faiss.deserialize_index(np.frombuffer(content, np.uint8))
    queries = store.vectors(np.random.default_rng(1).choice(len(store), QUERIES, replace=False))
    flat = nearest.exact(store.width, store.all_vectors())
    searches = partial(nearest.search, index, store.vectors, count=11), partial(flat.search, k=11)
    (found, ours), (truth, exact) = (timed(partial(search, queries)) for search in searches)
    recall = (
        found[0][:, 1:] >= truth[0][:, -1:] - 1e-5
    ).mean()  # of two that are equally near, either will do
    print(f"recall@10 {recall:.3f}, reading {index.nprobe} of", end=" ")
    print(f"{index.nlist} lists; {len(content) / len(store):.0f} bytes a sentence")
    print(f"all at once: {1000 * ours / QUERIES:.2f} ms a query, {exact / ours:.1f}x as fast as exact")
    ours, exact = (
        sum(timed(partial(search, each[None]))[1] for each in queries[:ALONE]) for search in searches
    )
    print(
        f"one by one: {1000 * ours / ALONE:.2f} ms a query, {exact / ours:.1f}x as fast as exact", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=locate)
    given = parser.parse_args()
    faiss.omp_set_num_threads(1)
    nearest.EXACT_MOST = 0
    shards = sorted(name.removesuffix(".parquet") for name in names_in(given.index / "replies"))
    tenth, whole = gathered(given.index, shards[::10]), gathered(given.index, shards)
    (_, small), (index, large) = map(build, (tenth, whole))
    print(f"{len(whole) / len(tenth):.1f}x the sentences take {large / small:.1f}x the time", flush=True)
    ask(whole, index)


if __name__ == "__main__":
    main()

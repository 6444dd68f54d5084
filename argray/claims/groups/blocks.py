"""Cutting the neighbour graph into blocks of bounded size. No claim reaches beyond its block."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

NEIGHBOURS = 12
LEAST_SIMILARITY = 0.62
BLOCK_MOST = 1000
"""The most distinct wordings in one block."""
_TEMPLATE_THREADS = 5

EDGE = np.dtype([("one", "<i8"), ("other", "<i8"), ("similarity", "<f4")])


def first_of_wording(sentences: pa.Table) -> np.ndarray:
    """Return for each sentence the first row with the same words, or -1 if it is no claim.

    What one author alone pastes into thread after thread is a signature or a template, unless it is most
    of what the corpus holds.
    """
    rows = sentences.append_column("row", pa.array(np.arange(len(sentences))))
    counts = [("author", "count_distinct"), ("thread_id", "count_distinct"), ("row", "min")]
    wordings = rows.filter(pc.field("wording").is_valid()).group_by("wording").aggregate(counts)
    pasted = (pc.field("author_count_distinct") == 1) & (
        pc.field("thread_id_count_distinct") >= _TEMPLATE_THREADS
    )
    if 2 * len(others := wordings.filter(~pasted)) >= len(wordings):
        wordings = others
    found = pc.index_in(sentences["wording"], wordings["wording"].combine_chunks())
    return wordings["row_min"].take(found).fill_null(-1).to_numpy()


def edges(nodes: np.ndarray, similarities: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Turn search results into the graph's edges, from each node to its close neighbours."""
    close = (similarities >= LEAST_SIMILARITY) & (found >= 0) & (found != nodes[:, None])
    made = np.empty(close.sum(), EDGE)
    made["one"], made["other"], made["similarity"] = (
        nodes[close.nonzero()[0]],
        found[close],
        similarities[close],
    )
    return made


def blocks(count: int, graph: np.ndarray, most: int = BLOCK_MOST) -> np.ndarray:
    """Give each node a block number. Too large a component is rebuilt from its closest edges."""
    matrix = coo_array((np.ones(len(graph), bool), (graph["one"], graph["other"])), (count, count))
    _, component = connected_components(matrix, directed=False)
    large = np.bincount(component)[component] > most
    graph = graph[large[graph["one"]]]
    graph = graph[np.argsort(-graph["similarity"], kind="stable")]
    # With SciPy's DisjointSet this function is three times as slow on 400,000 edges.
    parent, size = list(range(count)), [1] * count

    def root(node: int) -> int:
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for start in range(0, len(graph), 1 << 16):
        for one, other, _ in graph[start : start + (1 << 16)].tolist():
            if (one := root(one)) != (other := root(other)) and size[one] + size[other] <= most:
                parent[other] = one
                size[one] += size[other]
    component[large] = [count + root(node) for node in np.flatnonzero(large).tolist()]
    return np.unique(component, return_inverse=True)[1]

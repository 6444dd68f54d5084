"""The steps from gathered shards to groups of sentences. A step's file is its own done-marker."""

import io
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from upath import UPath

from argray.claims.groups import blocks
from argray.claims.groups.linkage import group
from argray.claims.index import nearest
from argray.claims.index.folder import Store
from argray.files import names_in, read_bytes, remove, write_bytes

_GROUPED = np.dtype([("row", "<i8"), ("centre", "<i8"), ("similarity", "<f4")])
_NODES_A_PIECE = 50_000
_SEARCHED_AT_ONCE = 4096
"""FAISS makes a table of some 15 KB for each query of a compressed index."""
_CALIBRATION_QUERIES = 500


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _write(path: UPath, content: bytes) -> None:
    """Write a file that ends with its own checksum, which NumPy and FAISS ignore."""
    write_bytes(path, content + _checksum(content))


def _save(path: UPath, array: np.ndarray) -> None:
    np.save(content := io.BytesIO(), array, allow_pickle=False)
    _write(path, content.getvalue())


def _load(path: UPath) -> np.ndarray:
    return np.load(io.BytesIO(read_bytes(path)), allow_pickle=False)


@dataclass(frozen=True)
class IndexBuilder:
    """The steps that build an index, as sent to workers. The graph's nodes are distinct wordings."""

    store: Store
    work: UPath
    """The steps' files, which hold for this corpus alone."""
    seed: int = 0
    on_gpu: bool = False

    @cached_property
    def is_exact(self) -> bool:
        """Whether the corpus is small enough for an uncompressed index with exact search."""
        return len(self.store) <= nearest.EXACT_MOST

    def forget_damaged(self) -> None:
        """Remove the work of a killed run if any of its files is damaged."""
        contents = (read_bytes(self.work / name) for name in names_in(self.work) if not name.startswith("."))
        if any(content[-4:] != _checksum(content[:-4]) for content in contents):
            remove(self.work)

    @property
    def trained_file(self) -> UPath:
        return self.work / "trained.faiss"

    def codes_file(self, part: int) -> UPath:
        return self.work / f"codes-{self.store.parts[part].name}.npy"

    def _drawn(self, count: int) -> np.ndarray:
        """Return the vectors of a random sample of sentences."""
        return self.store.vectors(
            np.random.default_rng(abs(self.seed)).choice(self.store.rows_by_id(), count, False)
        )

    def train(self) -> None:
        """Train an empty compressed index on a sample of the vectors, and store it."""
        sample = self._drawn(nearest.training_size(len(self.store)))
        _write(self.trained_file, nearest.to_bytes(nearest.trained(sample, self.on_gpu)))

    def encoder(self) -> Callable[[int], None]:
        """Return a function that compresses one shard's vectors and stores their codes."""
        encode = nearest.encoder(nearest.read_index(self.trained_file), self.on_gpu)
        return lambda part: _save(self.codes_file(part), encode(self.store.vectors_of(part)))

    def merged(self, rows: np.ndarray | None = None) -> nearest.Index:
        """Build a FAISS index of all rows, or of `rows` alone, numbered in the order given."""
        wanted = np.zeros(len(self.store), bool)
        wanted[slice(None) if rows is None else rows] = True
        parts: Iterable[np.ndarray] = (
            (self.store.vectors_of(part) if self.is_exact else _load(self.codes_file(part)))[kept]
            for part, kept in enumerate(np.split(wanted, self.store.starts[1:-1]))
        )
        if rows is not None:
            parts = [np.concatenate(list(parts))[np.searchsorted(np.sort(rows), rows)]]
        if self.is_exact:
            return nearest.exact(self.store.width, parts)
        return nearest.merged(nearest.read_index(self.trained_file), parts)

    def searchable(self) -> tuple[bytes, float]:
        """Return the whole index as bytes, and its recall of the ten nearest neighbours."""
        index, recall = self.merged(), 1.0
        if not self.is_exact:
            queries = self._drawn(min(len(self.store), _CALIBRATION_QUERIES))
            recall = nearest.calibrate(index, queries, self.store.all_vectors())
        return nearest.to_bytes(index), recall

    @property
    def nodes_file(self) -> UPath:
        return self.work / "nodes.faiss"

    def index_nodes(self, nodes: np.ndarray) -> None:
        """Build and store a FAISS index of the rows that are the neighbour graph's nodes."""
        _write(self.nodes_file, nearest.to_bytes(self.merged(nodes)))

    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the graph nodes' rows, and for each sentence the row of its wording's node, or -1."""
        order = self.store.rows_by_id()
        sentences = self.store.whole("sentences", ["wording", "author", "thread_id"])
        places, firsts = blocks.first_of_wording(sentences.take(order)), np.empty_like(order)
        firsts[order] = np.where(places < 0, -1, order[places])
        return order[np.unique(places[places >= 0])], firsts

    def edge_pieces(self, nodes: np.ndarray) -> list[tuple[UPath, int, np.ndarray]]:
        """Split the neighbour search into jobs, each with its file, its first node and its rows."""
        starts = range(0, len(nodes), _NODES_A_PIECE)
        return [(self.work / f"edges-{at}.npy", at, nodes[at : at + _NODES_A_PIECE]) for at in starts]

    def edge_finder(self) -> Callable[[UPath, int, np.ndarray], None]:
        """Return a function that finds and stores the close neighbours of one job's nodes."""
        neighbours = nearest.neighbours(nearest.read_index(self.nodes_file), self.on_gpu)

        def find(path: UPath, first: int, rows: np.ndarray) -> None:
            edges, piece = [], self.store.vectors(rows)
            for at in range(0, len(rows), _SEARCHED_AT_ONCE):
                vectors = piece[at : at + _SEARCHED_AT_ONCE]
                found = neighbours(vectors, blocks.NEIGHBOURS + 1)
                edges.append(blocks.edges(first + at + np.arange(len(vectors)), *found))
            _save(path, np.concatenate(edges))

        return find

    def group_pieces(self, nodes: np.ndarray) -> list[tuple[UPath, np.ndarray, np.ndarray]]:
        """Split the grouping into jobs, each with its file, rows and blocks. Lone nodes are left out."""
        graph = [_load(path) for path, *_ in self.edge_pieces(nodes)]
        block = blocks.blocks(len(nodes), np.concatenate([np.empty(0, blocks.EDGE), *graph]))
        order = np.argsort(block, kind="stable")
        order = order[np.bincount(block)[block[order]] > 1]
        rows, block = nodes[order], block[order]
        cuts = np.unique(np.searchsorted(block, block[::_NODES_A_PIECE])).tolist()
        return [
            (self.work / f"groups-{start}.npy", rows[start:end], block[start:end])
            for start, end in zip(cuts, [*cuts[1:], len(rows)], strict=False)
        ]

    def find_groups(self, path: UPath, rows: np.ndarray, block: np.ndarray) -> None:
        """Cluster each block's sentences into claims, and store each one's central row."""
        vectors, sentences = self.store.vectors(rows), self.store.sentences(rows, ["text", "thread_id"])
        texts, threads = sentences["text"].to_pylist(), sentences["thread_id"].to_numpy()
        centres, starts = np.empty(len(rows), np.int64), np.unique(block, return_index=True)[1].tolist()
        for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
            centres[start:end] = start + group(texts[start:end], vectors[start:end], threads[start:end])
        similarities = np.einsum("ij,ij->i", vectors, vectors[centres]).clip(max=1)
        _save(path, np.rec.fromarrays([rows, rows[centres], similarities], _GROUPED))

    def centres(self, firsts: np.ndarray, files: Sequence[UPath]) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's central row in its group, or -1, and its similarity to that row."""
        centre, similarity = np.arange(len(firsts)), np.ones(len(firsts))
        for found in map(_load, files):
            centre[found["row"]], similarity[found["row"]] = found["centre"], found["similarity"]
        return np.where(firsts < 0, -1, centre[firsts]), similarity[firsts]

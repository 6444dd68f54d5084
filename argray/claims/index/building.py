"""The steps from gathered shards to a FAISS index. A step's file is its own done-marker."""

import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from upath import UPath

from argray.checksums import is_unreadable
from argray.claims.index import nearest
from argray.claims.index.folder import Store
from argray.files import names_in, read_bytes, remove, write_bytes

_POINTS_A_CELL = 250
_CALIBRATION_QUERIES = 500


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _write(path: UPath, content: bytes) -> None:
    """Write a file that ends with its own checksum, which NumPy and FAISS ignore."""
    write_bytes(path, content + _checksum(content))


def _is_damaged(path: UPath) -> bool:
    if path.suffix == ".parquet":
        return is_unreadable(path)
    content = read_bytes(path)
    return content[-4:] != _checksum(content[:-4])


def _save(path: UPath, array: np.ndarray) -> None:
    np.save(content := io.BytesIO(), array, allow_pickle=False)
    _write(path, content.getvalue())


def _load(path: UPath) -> np.ndarray:
    return np.load(io.BytesIO(read_bytes(path)), allow_pickle=False)


@dataclass(frozen=True)
class IndexBuilder:
    """The steps that build an index, as sent to workers."""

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
        if any(_is_damaged(self.work / name) for name in names_in(self.work) if not name.startswith(".")):
            remove(self.work)

    @property
    def trained_file(self) -> UPath:
        return self.work / "trained.faiss"

    def codes_file(self, part: int) -> UPath:
        return self.work / f"codes-{self.store.parts[part].name}.npy"

    def train(self) -> None:
        """Train an empty compressed index on a sample of the vectors, and store it."""
        sample = self.store.sample(nearest.training_size(len(self.store)), self.seed)
        _write(self.trained_file, nearest.to_bytes(nearest.trained(sample, self.on_gpu)))

    def encoder(self) -> Callable[[int], None]:
        """Return a function that compresses one shard's vectors and stores their codes."""
        encode = nearest.encoder(nearest.read_index(self.trained_file), self.on_gpu)
        return lambda part: _save(self.codes_file(part), encode(self.store.vectors_of(part)))

    def searchable(self) -> tuple[bytes, float]:
        """Return the whole index as bytes, and its recall of the ten nearest neighbours."""
        if self.is_exact:
            return nearest.to_bytes(nearest.exact(self.store.width, self.store.all_vectors())), 1.0
        codes = (_load(self.codes_file(part)) for part in range(len(self.store.parts)))
        index = nearest.merged(nearest.read_index(self.trained_file), codes)
        queries = self.store.sample(_CALIBRATION_QUERIES, self.seed + 1)
        recall = nearest.calibrate(index, queries, self.store.all_vectors())
        return nearest.to_bytes(index), recall

    def cell_centres(self, count: int) -> np.ndarray:
        """Cut the vectors into so many cells, and return their centres. A resumed run gets the same."""
        if not (path := self.work / "centres.npy").exists():
            _save(path, nearest.centres(self.store.sample(_POINTS_A_CELL * count, self.seed), count))
        return _load(path)

"""Reading weights, and knowing damaged ones: by their checksums where there are any, and by their values."""

import functools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from argray.checksums import checksums_of
from argray.errors import UserError, first_line
from argray.files import digest_files, locate

CHECKSUMS = "checksums.json"
"""Each cached conversion holds a file of this name."""

_BLOCK_BYTES = 512
"""The least that a disk loses at once."""
_BESIDE, _ORDINARY = 64, 1e-4
"""How many weights on each side of a run of zeros are looked at, and the least that their median may be."""


def stamp_of(path: Path) -> tuple[int, ...]:
    """Return a value that changes whenever the file is written."""
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@functools.cache
def _digest(paths: tuple[Path, ...], stamps: object) -> str:
    return digest_files(paths)


def remembered_digest(paths: Iterable[Path]) -> str:
    """Hash files as `digest_files` does, and read them again only if they have been written to since."""
    paths = tuple(paths)
    return _digest(paths, tuple(map(stamp_of, paths)))


def write_checksums(folder: Path, files: Iterable[Path]) -> None:
    recorded = checksums_of(locate(folder), (file.name for file in files))
    (folder / CHECKSUMS).write_text(json.dumps(recorded, indent=2) + "\n")


def changed_files(folder: Path) -> list[Path]:
    """Return the files that are not as `write_checksums` found them."""
    try:
        recorded = json.loads((folder / CHECKSUMS).read_bytes())
        digests = {folder / name: entry["sha256"] for name, entry in recorded.items()}
        return [
            path
            for path, digest in digests.items()
            if not path.exists() or remembered_digest([path]) != digest
        ]
    except (FileNotFoundError, ValueError, LookupError):
        return [folder / CHECKSUMS]


def _has_zeroed_block(matrix: np.ndarray) -> bool:
    """Whether a run of zeros breaks off among ordinary weights, as no padding row, decay or pruning does."""
    if matrix.ndim != 2 or matrix.all():
        return False
    flat, (height, width) = matrix.ravel(), matrix.shape
    zeros = np.concatenate([[False], flat == 0, [False]])
    runs = np.flatnonzero(zeros[1:] != zeros[:-1]).reshape(-1, 2)
    runs = runs[(runs[:, 1] - runs[:, 0] >= _BLOCK_BYTES // 4) & (runs % width).any(1)]
    around = (np.abs([*flat[:start][-_BESIDE:], *flat[end:][:_BESIDE]]) for start, end in runs)
    return len(runs) < height / 2 and any(near.all() and np.median(near) > _ORDINARY for near in around)


def _check_finite(values: np.ndarray, name: str, file: Path | str) -> None:
    if not np.isfinite(values).all():
        raise UserError(f"{file} is damaged: {name} holds NaN or infinity. Copy or train the model again.")


def check_weights(values: np.ndarray, name: str, file: str) -> None:
    """Refuse a transformer's tensor that no training could have made. Its checkpoint may have no checksum."""
    _check_finite(values, name, file)
    if _has_zeroed_block(values):
        raise UserError(f"{file} is damaged: a block of {name} is zeroed. Copy or train the model again.")


def load_arrays(file: Path) -> dict[str, np.ndarray]:
    """Read one of argray's own safetensors files, and refuse it if it is damaged."""
    try:
        arrays = load_file(file)
    except SafetensorError as error:
        raise UserError(f"{file} is damaged ({first_line(error)}). Copy or train the model again.") from None
    for name, values in arrays.items():
        _check_finite(values, name, file)
    return arrays


def save_arrays(file: Path, arrays: Mapping[str, np.ndarray]) -> None:
    file.write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

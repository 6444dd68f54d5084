"""Where the cache keeps what is made from a model, such as its int8 copy."""

from collections.abc import Callable
from pathlib import Path

from argray.files import cache_folder
from argray.models.cache import cached_files
from argray.models.checkpoint import fingerprint


def derived(checkpoint: Path, name: str, write: Callable[[Path], object]) -> Path:
    """Return the cached folder that `write` fills from the model, once on each machine."""
    return cached_files(cache_folder() / "models" / fingerprint(checkpoint) / name, write)

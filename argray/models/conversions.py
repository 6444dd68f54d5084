"""This machine's cache of what is made from a model, such as its int8 copy, and the bound on its size."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from argray.errors import UserError
from argray.files import cache_folder
from argray.models.checkpoint import fingerprint
from argray.models.weights import CHECKSUMS, changed_files, write_checksums

BOUND = "ARGRAY_CACHE_GB"
_DEFAULT_GB = 5
_IN_USE_SECONDS = 3600
"""Another process may be about to open what was asked for so lately."""


def _most_bytes() -> float:
    given = os.environ.get(BOUND) or _DEFAULT_GB
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise UserError(f"{BOUND} is {given!r}, and must be a number of gigabytes")


def _lock(folder: Path) -> FileLock:
    return FileLock(f"{folder}.lock")


def _trim(models: Path, room: float) -> None:
    """Remove the conversions that were used longest ago, until the rest fit."""
    found = []
    for lock in models.glob("*/*.lock"):  # copies of remote models lie here too, and have no such lock
        with suppress(FileNotFoundError):
            folder = lock.with_suffix("")
            size = sum(file.stat().st_size for file in folder.rglob("*"))
            found.append((folder.stat().st_mtime, size, folder))
    for _, size, folder in sorted(found, reverse=True):
        if (room := room - size) < 0:
            with suppress(OSError), _lock(folder).acquire(blocking=False):
                if time.time() - folder.stat().st_mtime > _IN_USE_SECONDS:
                    shutil.rmtree(folder.rename(_empty_draft(folder)))  # a kill leaves no half under its name


def _empty_draft(folder: Path) -> Path:
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    return draft


def _is_intact(folder: Path) -> bool:
    return (folder / CHECKSUMS).is_file() and not changed_files(folder)


def derived(checkpoint: Path, name: str, make: Callable[[Path], None]) -> Path:
    """A cached folder that `make` fills from the model: once a machine, however many workers ask.

    A damaged one is made again.
    """
    models = cache_folder() / "models"
    folder = models / fingerprint(checkpoint) / name
    with suppress(OSError):  # it is not there yet, or the cache is read-only
        os.utime(folder)
    if not _is_intact(folder):
        room = _most_bytes()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            if not _is_intact(folder):
                (draft := _empty_draft(folder)).mkdir()
                make(draft)
                write_checksums(draft, draft.iterdir())
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
        _trim(models, room)
    return folder

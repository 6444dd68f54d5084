"""This machine's cache of converted models, copies of remote models, prepared data and encoders' outputs.

Every entry is a folder. `diskcache` holds the many small values of an entry. Whole entries are evicted here,
since `diskcache` can neither store a model's folder nor spare what another process is using.
"""

import fcntl
import functools
import hashlib
import os
import pickle
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import diskcache
from filelock import FileLock

from argray.errors import UserError
from argray.files import cache_folder, digest_files, digest_value
from argray.models.weights import CHECKSUMS, changed_files, write_checksums

Key = TypeVar("Key")
Value = TypeVar("Value")

BOUND = "ARGRAY_CACHE_GB"
_DEFAULT_GB = 5
_GRACE_SECONDS = 3600
"""An entry stays this long after it was last asked for, since a sweep's next trial may need it."""
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_TABLE_SETTINGS = {
    "eviction_policy": "none",
    "sqlite_journal_mode": "truncate",  # a write-ahead log does not work in a home folder on a network
    "sqlite_synchronous": 0,  # what a power cut damages is computed again
}

_pins: dict[Path, IO[str]] = {}
"""This process holds a shared lock on each entry that it has used, until it ends."""


def _most_bytes() -> float:
    """Return the cache's size limit, from the environment or by default."""
    given = os.environ.get(BOUND) or _DEFAULT_GB
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise UserError(f"{BOUND} is {given!r}, and must be a number of gigabytes")


def _lock(entry: Path) -> FileLock:
    return FileLock(f"{entry}.lock")


def _pin_file(entry: Path) -> IO[str]:
    """Open the file whose lock keeps a cache entry from being evicted."""
    return Path(f"{entry}.pin").open("a+")


def _pin(entry: Path) -> None:
    """Keep every process from evicting the entry while this one lives, and mark it as just used."""
    with suppress(OSError):  # the entry is not there yet, or the cache is read-only
        entry.parent.mkdir(parents=True, exist_ok=True)
        if entry not in _pins:
            fcntl.flock(_pins.setdefault(entry, _pin_file(entry)), fcntl.LOCK_SH)
        os.utime(entry)


def _empty_draft(entry: Path) -> Path:
    """Clear and return the folder in which an entry is built before it takes its name."""
    draft = entry.with_name(f"{entry.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    return draft


def _trim() -> None:
    """Evict the entries that were used longest ago, until the rest fit the bound or are in use."""
    room, entries = _most_bytes(), []
    for lock in [*cache_folder().glob("*/*.lock"), *cache_folder().glob("*/*/*.lock")]:
        with suppress(FileNotFoundError):
            entry = lock.with_suffix("")
            size = sum(file.stat().st_size for file in entry.rglob("*"))
            entries.append((entry.stat().st_mtime, size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        if (room := room - size) < 0:
            with suppress(OSError), _lock(entry).acquire(blocking=False), _pin_file(entry) as pin:
                fcntl.flock(pin, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if time.time() - entry.stat().st_mtime > _GRACE_SECONDS:
                    shutil.rmtree(entry.rename(_empty_draft(entry)))  # a kill leaves no half under its name


def cached_folder(entry: Path, fill: Callable[[Path], object], is_intact: Callable[[Path], bool]) -> Path:
    """Return the entry, after filling it if it is missing or damaged. Other processes wait for the first."""
    _pin(entry)
    if not is_intact(entry):
        _most_bytes()  # refuses a bad bound before the work
        with _lock(entry):
            if not is_intact(entry):
                (draft := _empty_draft(entry)).mkdir()
                fill(draft)
                shutil.rmtree(entry, ignore_errors=True)
                draft.rename(entry)
        _trim()
    return entry


def cached_files(entry: Path, write: Callable[[Path], object]) -> Path:
    """Return a folder of the files that `write` puts in it, which their checksums guard against damage."""

    def fill(draft: Path) -> None:
        write(draft)
        write_checksums(draft, draft.iterdir())

    return cached_folder(entry, fill, lambda _: (entry / CHECKSUMS).is_file() and not changed_files(entry))


@functools.cache
def _code_hash() -> str:
    """Hash argray's source, since what one version pickled is of no use to another."""
    return digest_files(sorted(Path(__file__).parents[1].rglob("*.py")))


def cached(folder: Path, key: Any, make: Callable[[], Value]) -> Value:
    """Return what `make` returns, which is computed once on this machine for each JSON `key`."""
    name = "value.pickle"
    entry = folder / digest_value([_code_hash(), key])
    cached_files(entry, lambda draft: (draft / name).write_bytes(pickle.dumps(make())))
    return pickle.loads((entry / name).read_bytes())


def _in_table(entry: Path, action: Callable[[diskcache.Cache], Value]) -> Value:
    """Run the action in one transaction on the entry's table. A damaged table is emptied first."""

    def attempt() -> Value:
        table = diskcache.Cache(str(entry), **_TABLE_SETTINGS)
        with table, table.transact():
            return action(table)

    with _lock(entry):
        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF not in _DAMAGE_CODES:
                raise
        except (ValueError, TypeError, AssertionError, pickle.UnpicklingError):
            pass  # diskcache met a damaged row that SQLite did not notice
        shutil.rmtree(entry)
        return attempt()


def _digest(key: object) -> bytes:
    return hashlib.blake2b(ascii(key).encode(), digest_size=12).digest()


def _checksum(digest: bytes, content: bytes) -> bytes:
    return zlib.crc32(digest + content).to_bytes(4)


def _read_values(keys: Iterable[Key], table: diskcache.Cache) -> dict[Key, Any]:
    values = {}
    for key in keys:
        stored = table.get(digest := _digest(key)) or b""
        if stored[:4] == _checksum(digest, stored[4:]):
            values[key] = pickle.loads(stored[4:])
    return values


def _write_values(values: Mapping[Any, Any], table: diskcache.Cache) -> None:
    for key, value in values.items():
        digest, content = _digest(key), pickle.dumps(value)
        table[digest] = _checksum(digest, content) + content


def cached_values(
    entry: Path | None, keys: Iterable[Key], compute: Callable[[list[Key]], Iterable[Mapping[Key, Value]]]
) -> dict[Key, Value]:
    """Return a value for each text or tuple of texts. With no `entry`, nothing is cached.

    `compute` is given the distinct keys that the entry lacks, if there are any, and yields their values in
    batches. Each batch is stored at once, so a kill loses little.
    """
    distinct = list(dict.fromkeys(keys))
    values: dict[Key, Value] = {}
    if entry:
        _trim()  # before the pin, or an entry that every run adds to could outgrow the bound for ever
        _pin(entry)
        values = _in_table(entry, functools.partial(_read_values, distinct))
    missing = [key for key in distinct if key not in values]
    for batch in compute(missing) if missing else ():
        values |= batch
        if entry:
            _in_table(entry, functools.partial(_write_values, batch))
    return values

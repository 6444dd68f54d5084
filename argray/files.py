"""Reading and writing result files so that a kill never leaves half of one."""

import functools
import glob
import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import fsspec
import platformdirs
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from argray.errors import UserError, first_line

FORMAT_VERSION = 3
PAGE_FILES = "report_files"
"""The folder beside a `report.html` that holds its data, if that is too much for one file."""
SAMPLE = Path(__file__).with_name("sample")


def locate(address: str | Path | UPath) -> UPath:
    """Turn an address into an absolute path or a storage URL, which means the same in every worker."""
    if address == "":  # an unset shell variable, which would stand for the current folder
        raise UserError("'' names no file or folder")
    try:
        path = UPath(address)
        if path.protocol in ("", "file"):
            # As in a shell, a tilde that names no user is part of the name.
            local = UPath(os.path.expanduser(path.path)).resolve()  # noqa: PTH111
            local.exists()  # raises for a name that is too long, or in a folder that is closed
            return local
        fsspec.get_filesystem_class(path.protocol)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise UserError(f"{address}: {error}") from None
    return UPath(path, use_listings_cache=False)  # other processes write there too


def locate_input(address: str | Path | UPath) -> UPath:
    """Locate an input, and first ask an object store for it, lest a refusal look like a missing file."""
    path = locate(address)
    try:
        if path.protocol:
            path.fs.info(path.path)
    except PermissionError:
        raise UserError(f"{address}: no access. Check the keys and the bucket's policy.") from None
    except FileNotFoundError:
        pass
    return path


def cache_folder() -> Path:
    """Where this machine keeps what can be computed again."""
    return platformdirs.user_cache_path("argray")


def write_bytes(path: UPath, content: bytes) -> None:
    """Write a file whole or not at all."""
    if path.protocol:  # an object store shows an object only once it is complete
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")  # Parquet readers skip dot files
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave a done marker beside an empty result
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: UPath, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """Open a text file to write piece by piece. It takes its name only once it is whole."""
    if not path.protocol:  # an object store has no folders, and its client would try to create the bucket
        path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("w", encoding=encoding, newline="") as file:
        yield file
    draft.fs.mv(draft.path, path.path)


def write_json(path: UPath, value: Any) -> None:
    write_bytes(path, json.dumps(value, indent=2).encode() + b"\n")


def read_bytes(path: UPath) -> bytes:
    """Read a whole file, even while it is being rewritten in an object store, where `open` would fail."""
    return path.fs.cat_file(path.path)


def read_json(path: UPath) -> Any:
    try:
        return json.loads(read_bytes(path))
    except ValueError as error:
        raise UserError(f"{path}: not JSON ({error})") from None


def write_table(path: UPath, table: pa.Table, row_group_size: int | None = None) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", row_group_size=row_group_size, write_page_checksum=True)
    write_bytes(path, sink.getvalue().to_pybytes())


def read_table(
    path: UPath, columns: list[str] | None = None, filters: Any = None, decryption: Any = None
) -> pa.Table:
    # An object store's client would read 50 MB ahead of each row group.
    is_selective = path.protocol and filters is not None
    with path.open("rb", cache_type="none") if is_selective else path.open("rb") as file:
        try:
            return pq.read_table(
                file,
                columns=columns,
                filters=filters,
                decryption_properties=decryption,
                page_checksum_verification=True,
            )
        except (pa.ArrowInvalid, OSError) as error:
            if type(error) not in (pa.ArrowInvalid, OSError) or getattr(error, "errno", None):
                raise  # the disk's or the network's fault; Arrow gives its own no number
            raise UserError(
                f"{path} is damaged ({first_line(error)}). Run the command that wrote it again."
            ) from None


def names_in(folder: UPath) -> set[str]:
    """The names of its files and folders. A folder that is not there has none."""
    try:
        return {entry.rstrip("/").rsplit("/", 1)[-1] for entry in folder.fs.ls(folder.path, detail=False)}
    except FileNotFoundError:
        return set()


def existing(paths: Iterable[UPath]) -> set[UPath]:
    """The paths that exist. Each folder is listed once, since an object store is slow to answer."""
    listing = functools.cache(names_in)
    return {path for path in paths if path.name in listing(path.parent)}


def check_version(stored: dict[str, Any], where: UPath) -> None:
    """Refuse a folder that a later argray wrote."""
    if stored["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{where} has format version {stored['format_version']}, and this argray reads up to "
            f"{FORMAT_VERSION}. Upgrade argray."
        )


def digest_files(paths: Iterable[Path | UPath]) -> str:
    """A short hash of the files' contents, in the order given."""
    total = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                total.update(chunk)
    return total.hexdigest()[:16]


def digest_value(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def remove(path: UPath) -> None:
    """Delete a file or a whole folder, if it is there."""
    if path.protocol and glob.has_magic(path.path):  # `rm` would delete what the pattern matches
        for file in path.fs.find(path.path):
            path.fs.rm_file(file)
    elif path.exists():
        path.fs.rm(path.path, recursive=True)

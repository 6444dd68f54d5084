"""The size and checksum of stored files, by which a damaged or missing one is known."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from upath import UPath

from argray.concurrency import map_in_threads
from argray.errors import UserError
from argray.files import PAGE_FILES, digest_files, read_json, read_table, write_json

Checksums = dict[str, dict[str, Any]]
"""For each file's path inside its folder, its `size` and `sha256` (the first 16 digits)."""

_RECORD = "_work/checksums.json"
_UNRECORDED = (
    *(_RECORD, "_work/run.json", "_work/damaged/", "_work/leases/", "_work/records/", "_work/scratch/"),
    *("export/", "plots/", "tables/", "tensorboard/", f"{PAGE_FILES}/"),
)
_FOR_PEOPLE = (".csv", ".html", ".md", ".txt", ".yaml")
"""People edit these files, and argray writes them anew on each run or reads them as the user's."""


def checksum_of(path: UPath) -> dict[str, Any]:
    return {"size": path.stat().st_size, "sha256": digest_files([path])}


def checksums_of(folder: UPath, names: Iterable[str]) -> Checksums:
    names = sorted(names)
    return dict(zip(names, map_in_threads(checksum_of, (folder / name for name in names)), strict=True))


def mismatched(folder: UPath, checksums: Mapping[str, Mapping[str, Any]]) -> list[UPath]:
    """Return the files that are missing, or that do not match their checksums."""

    def is_intact(name: str) -> bool:
        try:
            return checksum_of(folder / name) == checksums[name]
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return False

    intact = list(map_in_threads(is_intact, checksums))
    return [folder / name for name, same in zip(checksums, intact, strict=True) if not same]


def _is_under(name: str, tops: Iterable[str]) -> bool:
    return any(name == top or name.startswith(f"{top}/") for top in tops)


def _stored_names(out: UPath, tops: Iterable[str]) -> set[str]:
    found = (file for top in tops if (out / top).exists() for file in out.fs.find((out / top).path))
    names = {file.removeprefix(out.path.rstrip("/") + "/") for file in found}
    return {
        name
        for name in names
        if not (name.startswith(_UNRECORDED) or name.endswith(_FOR_PEOPLE) or "/." in f"/{name}")
    }


def json_if_intact(path: UPath) -> dict[str, Any]:
    """Read a JSON object. A file that is missing or damaged gives an empty one."""
    try:
        found = read_json(path)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, UserError):
        return {}
    return found if isinstance(found, dict) else {}


def is_unreadable(path: UPath) -> bool:
    """Whether a Parquet or JSON file fails to parse. Files of other kinds pass."""
    try:
        if path.suffix == ".parquet":
            read_table(path)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
    except (UserError, ValueError):
        return True
    return False


def record_checksums(out: UPath, tops: Iterable[str]) -> None:
    """Record the files of a result folder that lie under these names."""
    write_json(out / _RECORD, {"files": checksums_of(out, _stored_names(out, tops))})


def forget_checksums(out: UPath) -> None:
    """Delete the record before a run writes, so that after a kill no rewritten file counts as damaged."""
    (out / _RECORD).unlink(missing_ok=True)


def damaged_files(out: UPath, tops: Iterable[str]) -> list[UPath]:
    """Return the damaged or missing files of a result folder that lie under these names.

    Where no checksums are recorded, each table and each JSON file is read through instead.
    """
    tops = list(tops)
    if (recorded := json_if_intact(out / _RECORD).get("files")) is not None:
        return mismatched(out, {name: entry for name, entry in recorded.items() if _is_under(name, tops)})
    paths = [out / name for name in sorted(_stored_names(out, tops))]
    return [path for path, bad in zip(paths, map_in_threads(is_unreadable, paths), strict=True) if bad]


def damage_error(path: UPath, remedy: str) -> UserError:
    return UserError(f"{path} is {'damaged' if path.exists() else 'missing'}. {remedy}")


def check_intact(out: UPath, tops: Iterable[str], remedy: str) -> None:
    """Refuse to read a result folder whose files under these names are damaged or missing."""
    if damaged := damaged_files(out, tops):
        raise damage_error(damaged[0], remedy)

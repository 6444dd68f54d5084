"""`run.json`: what a folder was made with, which names in it are argray's, and whether a rerun may go on."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pydantic import BaseModel
from upath import UPath

from argray.corpus.store.export import FORMATS, export_names
from argray.errors import UserError
from argray.files import FORMAT_VERSION, PAGE_FILES, check_version, names_in, read_bytes, remove, write_json
from argray.migrations.records import upgraded_record
from argray.runtime.locks import LEASES, LOCK, locked
from argray.settings import flag

RECORD = "run.json"
_COPY = f"_work/{RECORD}"
_REPORT = ("report.html", "tables", "plots")
NAMES = {
    "ingest": ("messages", "summary.json"),
    "score": ("messages", "summary.json", *_REPORT, PAGE_FILES),
    "mine": (
        *(f"{kind}{split}.jsonl.gz" for kind in ("", "links-") for split in ("train", "dev", "test")),
        *("messages", "summary.json"),
    ),
    "audit": (),  # a draw and a measurement each name their own
    "label": ("labels.jsonl.gz", "labels.csv", "summary.json", "report.html", "tables"),
    "index": (
        *("vectors", "index.faiss", "index.json", "claims", "members", "answers", "summary.json"),
        *(*_REPORT, PAGE_FILES),
    ),
    "search": ("hits",),
    "extract": ("summary.json",),
    "train": ("model", "tensorboard", "summary.json"),
    "tune": ("model", "trials", "trials.csv", "best.yaml", "summary.json", *_REPORT),
    "evaluate": ("metrics.json", "predictions.csv", "predictions.jsonl", *_REPORT),
    "reproduce": ("trials", "trials.csv", "noisy", "results.csv", "summary.json", *_REPORT),
    "robustness": ("noisy", "metrics.json", *_REPORT),
}
"""What each command writes, besides `_work`, its stages' tables and its exports."""


class RunRecord(BaseModel):
    format_version: int
    command: str
    settings: dict[str, Any]
    contents: dict[str, str]
    """A hash of each model and data file."""
    names: list[str] = []
    keys: dict[str, list[str]] = {}
    """For each stage's table, which of the settings and contents shape it."""
    first_format: int = FORMAT_VERSION
    """The format version of the run that began the folder."""


def read_record(out: UPath) -> RunRecord | None:
    """Read `run.json`, or its copy if it is damaged. None means that no run has used the folder."""
    for name in (RECORD, _COPY):
        with suppress(ValueError, FileNotFoundError, IsADirectoryError, NotADirectoryError):
            stored = json.loads(read_bytes(out / name))
            command = RunRecord.model_validate(stored).command
            check_version(stored, out)
            return RunRecord.model_validate(upgraded_record(stored, out, NAMES.get(command, ())))
    if not (out / RECORD).exists():
        return None
    if names_in(out) >= {LOCK, "_work"} or (out / LEASES).exists():
        raise UserError(f"{out / RECORD} is damaged. Restore it from a copy, or choose another --out.")
    raise _not_ours(out, RECORD)


def write_record(out: UPath, record: RunRecord) -> None:
    for name in (RECORD, _COPY):
        write_json(out / name, record.model_dump())


def forget_record(out: UPath) -> None:
    for name in (_COPY, RECORD):
        remove(out / name)


def exported_before(out: UPath, table: str) -> list[str]:
    """Return the formats that an earlier run exported, so that they are renewed and not left stale."""
    own = record.names if (record := read_record(out)) else []
    firsts = {ending: export_names([ending], [table])[0] for ending in FORMATS}
    return [ending for ending, name in firsts.items() if name in own and (out / name).exists()]


def _not_ours(out: UPath, name: str) -> UserError:
    """Return the error for an output folder that holds a file that argray did not write."""
    return UserError(
        f"{out} already holds {name}, which is not from a run of argray there. Choose another --out."
    )


def _holds(out: UPath, name: str, but: Iterable[str] = ()) -> bool:
    """Whether anything lies under that name, or is a file where its folder should be.

    An empty folder does not count, nor do the entries of `_work` that `but` names.
    """
    path = out / name
    if path.is_dir():
        return bool(names_in(path).difference(but if name == "_work" else ()))
    return path.exists() or path.is_symlink() or path.parent.is_file()


def check_free(out: UPath, names: Iterable[str]) -> None:
    """Refuse a folder in which one of these names is in use, and not by an earlier run.

    Leases do not count: on an object store a run takes its lease before it writes its record.
    """
    own = record.names if (record := read_record(out)) else []
    for name in names:
        if name not in own and out.is_dir() and _holds(out, name, but=["leases"]):
            raise _not_ours(out, name)


def has_results(out: UPath, names: Iterable[str]) -> bool:
    """Whether the folder holds any result under these names. Leases and scratch files do not count."""
    return any(
        _holds(out, name, but=["leases", "scratch", "records", "checksums.json", RECORD]) for name in names
    )


def _changes(old: RunRecord, new: RunRecord) -> dict[str, str]:
    """Say in words how each setting and content differs. A setting that was not recorded may differ."""
    return {
        name: f"{flag(name)} was {old.settings.get(name, 'not recorded')!r} and is now {value!r}"
        for name, value in new.settings.items()
        if name not in old.settings or value != old.settings[name]
    } | {
        name: f"the {name} {'has changed' if name in new.contents else 'is left out'}"
        for name in sorted(old.contents | new.contents)
        if old.contents.get(name) != new.contents.get(name)
    }


def _outdated(out: UPath, old: RunRecord, new: RunRecord, redo: bool) -> list[str]:
    """Return the stored tables to make again. Refuse a run that would mix results or lose them."""

    def refuse(reasons: Iterable[str], remedy: str) -> UserError:
        return UserError(
            f"{out} holds another run, and results are never mixed: {'; '.join(reasons)}. {remedy}"
        )

    afresh = "Choose another --out, or delete that folder."
    if old.command != new.command:
        raise refuse([f"it was written by `argray {old.command}`"], afresh)
    changes = _changes(old, new)
    keys = {name: {*old.keys.get(name, ()), *new.keys.get(name, ())} for name in old.keys | new.keys}
    if fixed := [change for name, change in changes.items() if not any(name in key for key in keys.values())]:
        raise refuse(fixed, afresh)
    tables = [name for name, key in keys.items() if key & changes.keys() and _is_stored(out, old, name)]
    reasons = [change for name, change in changes.items() if any(name in keys[table] for table in tables)]
    if dropped := [f"{name}/" for name in tables if name not in new.keys]:
        raise refuse(reasons, f"Name it again, or delete {', '.join(dropped)} there.")
    if tables and not redo:
        parts = [name.partition("/") for name in tables]
        again = ", ".join(
            f"the {added} in {table}/" if added else f"{table}/"
            for table, _, added in parts
            if not (added and table in tables)
        )
        raise refuse(reasons, f"Add --redo to make {again} again, or choose another --out.")
    return tables


def _is_stored(out: UPath, old: RunRecord, name: str) -> bool:
    """Whether a table has files. For added columns, named `TABLE/STAGE`, the record must list them too."""
    table, _, added = name.partition("/")
    return bool(_shard_files(out / table)) and (not added or name in old.keys)


def _shard_files(table: UPath) -> list[UPath]:
    """Return a table's Parquet files. Whatever else lies among them is the user's."""
    return [table / name for name in names_in(table) if name.endswith(".parquet")]


def admit(out: UPath, new: RunRecord, redo: bool) -> RunRecord:
    """Make the folder this run's. The record changes last, so no kill leaves old rows under it."""
    check_free(out, new.names)
    if (old := read_record(out)) and has_results(out, old.names):
        if outdated := _outdated(out, old, new, redo):
            told = [out / name for name in ("summary.json", "report.html") if name in old.names]
            for path in told + [file for name in outdated for file in _shard_files(out / name)]:
                remove(path)
        names = list(dict.fromkeys(old.names + new.names))
        new = new.model_copy(update={"names": names, "first_format": old.first_format})
    write_record(out, new)
    return new


@contextmanager
def admitted(out: UPath, new: RunRecord, redo: bool = False) -> Iterator[RunRecord]:
    """Lock the folder for the length of the block, and make it this run's. Yields the stored record."""
    with ExitStack() as stack:
        try:
            check_free(out, new.names)  # first, so that not even a lock is left in another's folder
            stack.enter_context(locked(out))
        except (FileExistsError, FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise UserError(f"{out} cannot be the output folder: {error.strerror or error}") from None
        yield admit(out, new, redo)

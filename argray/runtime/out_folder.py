"""A run's output folder: who holds it, and whether a rerun may add to it."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from upath import UPath

from argray.errors import UserError
from argray.files import FORMAT_VERSION, check_version, locate, read_json, write_json
from argray.runtime import locks
from argray.runtime.cluster import cluster
from argray.runtime.progress import say
from argray.runtime.visibility import check_visible
from argray.runtime.workers import Workers, plan_workers
from argray.settings import RunSettings, flag

_RESULTS = ("messages", "links", "arguments", "contexts", "model", "summary.json", "metrics.json")
_NO_RESULTS = ("run.json", locks.LOCK, locks.LEASES, "_work/scratch/")


def out_folder(command: str, config: RunSettings) -> UPath:
    return locate(config.out or f"{os.environ.get('ARGRAY_STORAGE') or 'runs'}/{command}")


class Folder:
    """`path` holds the results, and `work` what only a rerun needs."""

    def __init__(self, path: UPath, config: RunSettings, contents: Mapping[str, str]) -> None:
        self.path = path
        self.work = path / "_work"
        self.config = config
        self.contents = dict(contents)
        self.timings: dict[str, float] = {}

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.timings[stage] = round(self.timings.get(stage, 0) + time.monotonic() - start, 2)

    @contextmanager
    def workers(
        self, count: int | None, threads: int | None, use_gpu: bool | None = False
    ) -> Iterator[Workers]:
        """Have a Ray that has room for these workers, and whose nodes all see the run's files."""
        with cluster():
            workers = plan_workers(count, threads, use_gpu)
            check_visible(self.path, self.config, workers)
            yield workers

    def save(self, name: str, result: Mapping[str, Any]) -> dict[str, Any]:
        """Write `summary.json` or `metrics.json`: the result, and what it was made from."""
        record = {
            "format_version": FORMAT_VERSION,
            **result,
            "out": str(self.path),
            "config": self.config.model_dump(mode="json"),
            "hashes": self.contents,
            "timings": self.timings,
        }
        write_json(self.path / name, record)
        return record

    def announce(self, *names: str) -> None:
        say(f"Wrote {', '.join(names)} in {self.path}")


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    if old["command"] != new["command"]:
        return [f"it was written by `argray {old['command']}`"]
    # A setting that the stored run lacks came with a later argray, whose default keeps the old behaviour.
    changed = [
        f"{flag(name)} was {value!r} and is now {new['settings'].get(name)!r}"
        for name, value in old["settings"].items()
        if value != new["settings"].get(name)
    ]
    names = sorted(old["contents"].keys() | new["contents"].keys())
    return changed + [
        f"the {name} has changed" for name in names if old["contents"].get(name) != new["contents"].get(name)
    ]


def _admit(path: UPath, identity: dict[str, Any]) -> None:
    record = path / "run.json"
    if not record.exists():
        if taken := [name for name in _RESULTS if (path / name).exists()]:
            raise UserError(f"{path} already holds {taken[0]}, but no run of argray. Choose another --out.")
        write_json(record, identity)
        return
    stored = read_json(record)
    check_version(stored, path)
    if differences := _differences(stored, identity):
        raise UserError(
            f"{path} holds another run, and results are never mixed: {'; '.join(differences)}. "
            "Choose another --out, or delete that folder."
        )


@contextmanager
def open_folder(command: str, config: RunSettings, contents: Mapping[str, str]) -> Iterator[Folder]:
    """Claim the output folder for this run, or go on with the same run in it.

    `contents` holds a hash of each model and data file, under a name such as "embedder".
    """
    path = out_folder(command, config)
    if "/runtime_resources/working_dir_files/" in f"{path}/":
        raise UserError(
            f"{path} is in the job's uploaded working directory, which Ray discards. "
            "Give an --out that lasts, or set ARGRAY_STORAGE."
        )
    identity = {
        "format_version": FORMAT_VERSION,
        "command": command,
        "settings": config.affecting_results(),
        "contents": dict(contents),
    }
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.locked(path))
        except (FileExistsError, FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise UserError(f"{path} cannot be the output folder: {error.strerror or error}") from None
        _admit(path, identity)
        try:
            yield Folder(path, config, contents)
        except UserError:
            # With nothing stored there is nothing to mix, so the corrected command may reuse the folder.
            stored = (entry.relative_to(path).as_posix() for entry in path.rglob("*") if entry.is_file())
            if all(name.startswith(_NO_RESULTS) for name in stored):
                (path / "run.json").unlink()
            raise

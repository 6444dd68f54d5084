"""A run's output folder: taking it, and what a command does with it."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from upath import UPath

from argray.checksums import damaged_files, forget_checksums, record_checksums
from argray.errors import UserError
from argray.files import FORMAT_VERSION, locate, names_in, read_bytes, remove, write_bytes, write_json
from argray.runtime.cluster import cluster
from argray.runtime.progress import say
from argray.runtime.provenance import provenance
from argray.runtime.run_record import (
    NAMES,
    RECORD,
    RunRecord,
    admitted,
    forget_record,
    has_results,
    write_record,
)
from argray.runtime.visibility import check_visible
from argray.runtime.workers import Workers, plan_workers
from argray.settings import RunSettings


def out_folder(command: str, config: RunSettings) -> UPath:
    """Return a command's output folder: `--out`, or else the default for that command."""
    return locate(config.out or f"{os.environ.get('ARGRAY_STORAGE') or 'runs'}/{command}")


class Folder:
    """An output folder that a run has taken. `path` holds the results, and `work` what a rerun needs."""

    def __init__(self, path: UPath, config: RunSettings, record: RunRecord) -> None:
        self.path = path
        self.record = record
        self.work = path / "_work"
        self.config = config
        self.timings: dict[str, float] = {}
        self.gpus: int | None = None
        """The number of GPUs that each worker holds, or None until workers are planned."""

    def refuse_own(self, inputs: Iterable[UPath]) -> None:
        """Refuse an input that lies where this run writes its results."""
        own = {locate(self.path / name) for name in self.record.names}
        for path in inputs:
            if own & {locate(path), *locate(path).parents}:
                raise UserError(f"{path} is both an input and a result of this run. Choose another --out.")

    def add_contents(self, contents: Mapping[str, str], keys: Mapping[str, list[str]]) -> None:
        """Record a model that the run turns out to need, before it stores any row that the model shapes."""
        self.record = self.record.model_copy(
            update={"contents": {**self.record.contents, **contents}, "keys": dict(keys)}
        )
        write_record(self.path, self.record)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Add the block's duration to the timing of this stage."""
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
            self.gpus = workers.gpus
            yield workers

    def save(self, name: str, result: Mapping[str, Any], used: Mapping[str, Any] = {}) -> dict[str, Any]:
        """Write `summary.json` or `metrics.json`: the result, and its provenance, which `used` adds to."""
        record = {
            "format_version": FORMAT_VERSION,
            **result,
            "out": str(self.path),
            "config": self.config.model_dump(mode="json"),
            "hashes": self.record.contents,
            "timings": self.timings,
            "provenance": provenance(
                self.record.command, self.config, self.record.contents, self.path, self.gpus
            )
            | dict(used),
        }
        write_json(self.path / name, record)
        return record

    def announce(self, *names: str) -> None:
        """Say what was written. A folder that is not there is left out, such as logs that were deleted."""
        there = (name for name in names if not name.endswith("/") or (self.path / name).exists())
        say(f"Wrote {', '.join(there)} in {self.path}")


def _set_damaged_aside(out: UPath, names: Iterable[str]) -> None:
    """Move damaged files to `_work/damaged`, so that the command finds them missing and remakes them."""
    for path in damaged_files(out, names):
        if path.is_file():
            aside = out / "_work" / "damaged" / path.path.removeprefix(out.path).lstrip("/")
            write_bytes(aside, read_bytes(path))
            remove(path)
            say(f"{path} is damaged, and was moved to {aside}.")


@contextmanager
def open_folder(
    command: str,
    config: RunSettings,
    contents: Mapping[str, str],
    keys: Mapping[str, list[str]] | None = None,
    exports: Iterable[str] = (),
    redo: bool = False,
) -> Iterator[Folder]:
    """Take the output folder for this run, or go on with the same run in it.

    `contents` holds a hash of each model and data file, under a name such as "embedder".
    `keys` are those of the stages' tables, which `redo` allows to be made again.
    """
    path = out_folder(command, config)
    if "/runtime_resources/working_dir_files/" in f"{path}/":
        raise UserError(
            f"{path} is in the job's uploaded working directory, which Ray discards. "
            "Give an --out that lasts, or set ARGRAY_STORAGE."
        )
    wanted = RunRecord(
        format_version=FORMAT_VERSION,
        command=command,
        settings=config.affecting_results(),
        contents=dict(contents),
        names=["_work", *NAMES[command], *(keys or {}), *exports],
        keys=dict(keys or {}),
    )
    with admitted(path, wanted, redo) as record:
        _set_damaged_aside(path, record.names)
        forget_checksums(path)
        try:
            yield Folder(path, config, record)
        except UserError:  # a run that was refused before it made anything leaves no record
            if not has_results(path, record.names) and not names_in(path / "_work" / "records"):
                remove(path / "_work" / "scratch")
                forget_record(path)
            else:
                record_checksums(path, [RECORD, *record.names])
            raise
        record_checksums(path, [RECORD, *record.names])

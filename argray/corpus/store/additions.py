"""The record of what a folder has ingested. Inputs added on a rerun are a new addition; none is rewritten.

Under `_work/rounds/`, `r000.plan.json` is written once an addition's files are all read, `r000-00012.json`
after each of its message files, and `r000.json` last.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from upath import UPath

from argray.corpus.records import KEYS
from argray.errors import UserError
from argray.files import names_in, remove

Json = dict[str, Any]


@dataclass(frozen=True)
class Addition:
    out: UPath
    number: int

    @property
    def name(self) -> str:
        return f"r{self.number:03}"

    def note(self, ending: str) -> UPath:
        return self.out / "_work" / "rounds" / f"{self.name}{ending}"

    @property
    def plan(self) -> UPath:
        return self.note(".plan.json")

    @property
    def result(self) -> UPath:
        return self.note(".json")

    @property
    def found_threads(self) -> UPath:
        """The thread of each record that named none. Dropped ones too, since later replies lead to them."""
        return self.note(".threads.parquet")

    def messages(self, index: int) -> UPath:
        return self.out / "messages" / f"{self.name}-{index:05}.parquet"

    def abandon(self) -> None:
        """Remove all that an unfinished addition wrote, so that mended inputs or other flags can follow."""
        for folder in (self.out / "messages", self.plan.parent):
            for name in names_in(folder):
                if re.fullmatch(rf"{self.name}(-\d{{5}}|\.threads)\.(json|parquet)", name):
                    remove(folder / name)
        remove(self.plan if self.number else self.plan.parent)


def planned_additions(out: UPath) -> list[Addition]:
    found: list[Addition] = []
    while (following := Addition(out, len(found))).plan.exists():
        found.append(following)
    return found


def key_range(index: int, ranges: int) -> tuple[int, int]:
    """Both ends are inside."""
    return KEYS * index // ranges, KEYS * (index + 1) // ranges - 1


def earlier_files(out: UPath, results: Sequence[Json], low: int, high: int) -> tuple[UPath, ...]:
    """Earlier additions' message files whose keys reach into this range."""
    files = []
    for number, result in enumerate(results):
        for index in result["files"]:
            first, last = key_range(int(index), result["ranges"])
            if first <= high and last >= low:
                files.append(Addition(out, number).messages(int(index)))
    return tuple(files)


def scratch(out: UPath) -> UPath:
    """Where records wait between reading and cleaning."""
    return out / "_work" / "scratch"


def stamp(path: UPath) -> list[float]:
    """Spares a rerun the hashing of a file that nobody touched."""
    status = path.stat()
    return [status.st_size, status.st_mtime]


def check_finished(out: UPath) -> None:
    """Refuse as an input a result folder that would give only a part of its corpus."""
    if not all(each.result.exists() for each in planned_additions(out)):
        raise UserError(f"{out} is from a run that has not finished. Run its command again first.")

"""What a folder's corpus holds: its inputs, its files of messages, and the shards that they offer.

Inputs that come with a rerun are an addition. It writes message files of its own, and then a new catalogue.
"""

import itertools
from contextlib import suppress
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ValidationError
from upath import UPath

from argray.corpus.privacy import Privacy
from argray.corpus.records import KEYS
from argray.corpus.store.shards import Corpus, Shard, Slice
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import existing, names_in, read_bytes, read_json, write_bytes

Json = dict[str, Any]
Updates = dict[str, dict[str, tuple[int | None, str | None]]]
"""By thread and id, the new `deltas` and `thread_language` of stored messages. No stage reads either."""

_COPIES = ("catalogue.json", "catalogue-copy.json")
_ABOUT_AN_INPUT = ("path", "format", "markup", "columns", "read", "hash")


def rounds(out: UPath) -> UPath:
    """The folder of the addition that is under way."""
    return out / "_work" / "rounds"


def key_range(index: int, ranges: int) -> tuple[int, int]:
    """Both ends are inside."""
    return KEYS * index // ranges, KEYS * (index + 1) // ranges - 1


class MessageFile(NamedTuple):
    name: str
    low: int
    high: int
    """Its threads' keys lie from `low` to `high`."""
    slices: list[Slice]
    is_older: bool = False
    """Whether an earlier release cleaned it, so that the inputs would not give the same texts again."""

    def path(self, out: UPath) -> UPath:
        return out / "messages" / f"{self.name}.parquet"

    def overlaps(self, low: int, high: int) -> bool:
        return self.low <= high and self.high >= low


class Changes(BaseModel):
    """What an addition has yet to change in the files that were stored before it."""

    replaced: list[str]
    """The threads that leave those files, because the added inputs changed their stored messages."""
    updates: Updates
    files: list[str]
    """The message files that may hold either."""
    renamed: dict[str, str]
    """The new name of each shard that loses a thread."""


class Catalogue(BaseModel):
    additions: int = 0
    inputs: list[Json] = []
    counts: Json = Tally().counts()
    privacy: Privacy | None = None
    keep: list[str] = []
    columns: list[str] = []
    """The columns that every file of messages has."""
    files: list[MessageFile] = []
    """A thread may go on in a later file."""
    pending: Changes | None = None

    def shards(self, out: UPath) -> list[Shard]:
        found = []
        for place, file in enumerate(self.files):
            earlier = tuple(old.path(out) for old in self.files[:place] if old.overlaps(file.low, file.high))
            found += [Shard(file.path(out), earlier, cut) for cut in file.slices]
        return found

    def missing(self, out: UPath) -> list[MessageFile]:
        there = existing(file.path(out) for file in self.files)
        return [file for file in self.files if file.path(out) not in there]

    def intact_part(self, out: UPath) -> Self:
        """Leave out each missing file, and the later ones in which its threads may go on."""
        missing, lost, files = self.missing(out), list[MessageFile](), list[MessageFile]()
        for file in self.files:
            is_lost = file in missing or any(file.overlaps(other.low, other.high) for other in lost)
            (lost if is_lost else files).append(file)
        if any(file.is_older for file in lost):
            raise UserError(
                f"{missing[0].path(out)} is damaged or missing, and only the argray that wrote it would "
                "write the same again. Restore it from a copy, or choose another --out."
            )
        return self.model_copy(update={"files": files})

    def write(self, out: UPath) -> None:
        for name in _COPIES:
            write_bytes(out / "_work" / name, self.model_dump_json().encode())


def _from_rounds(out: UPath) -> Catalogue:
    """Formats 1 and 2 kept a plan and a result for each addition, and no catalogue."""
    catalogue, counts = Catalogue(), []
    for name in (f"r{number:03}" for number in itertools.count()):
        if not (rounds(out) / f"{name}.json").exists():
            break
        try:
            result, plan = (read_json(rounds(out) / f"{name}{end}.json") for end in ("", ".plan"))
        except (FileNotFoundError, UserError) as error:
            raise UserError(f"{error}. Restore it from a copy, or choose another --out.") from None
        for index, cuts in result["files"].items():
            file = f"{name}-{int(index):05}"
            named = [Slice(*cut)._replace(name=f"{file}-{part:03}") for part, cut in enumerate(cuts)]
            catalogue.files.append(MessageFile(file, *key_range(int(index), result["ranges"]), named, True))
        catalogue.additions += 1
        catalogue.inputs += plan["inputs"]
        catalogue.keep = plan.get("keep", [])
        catalogue.privacy = catalogue.privacy or Privacy(**result.get("privacy", {}))
        counts.append(result["counts"])
    catalogue.counts = Tally.total(counts).counts()
    return catalogue


def read_catalogue(out: UPath) -> Catalogue:
    """A folder that holds no corpus has an empty catalogue."""
    for name in _COPIES:
        with suppress(FileNotFoundError, NotADirectoryError, ValidationError):
            return Catalogue.model_validate_json(read_bytes(out / "_work" / name))
    return _from_rounds(out)


def check_finished(out: UPath) -> None:
    """Refuse as an input a result folder that would give only a part of its corpus."""
    catalogue = read_catalogue(out)
    if catalogue.pending or {"plan.json", f"r{catalogue.additions:03}.plan.json"} & names_in(rounds(out)):
        raise UserError(f"{out} is from a run that has not finished. Run its command again first.")


def open_corpus(out: UPath) -> Corpus:
    catalogue = read_catalogue(out)
    if missing := catalogue.missing(out):
        raise UserError(f"{missing[0].path(out)} is missing. Run the command that wrote it again.")
    inputs = [{name: file[name] for name in _ABOUT_AN_INPUT if name in file} for file in catalogue.inputs]
    return Corpus(
        Tally.total([catalogue.counts]), inputs, catalogue.shards(out), catalogue.privacy or Privacy()
    )

"""What a folder's corpus holds: its inputs, its files of messages, and the shards that they offer.

Inputs that come with a rerun are an addition. It writes message files of its own, and then a new catalogue.
"""

from contextlib import suppress
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ValidationError
from upath import UPath

from argray.corpus.privacy import Privacy
from argray.corpus.store.shards import Corpus, Shard, Slice
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import existing, names_in, read_bytes, write_bytes
from argray.migrations.messages import has_unfinished_round
from argray.migrations.records import catalogue_from_rounds

Json = dict[str, Any]
Updates = dict[str, dict[str, tuple[int | None, str | None]]]
"""By thread and id, the new `deltas` and `thread_language` of stored messages. No stage reads either."""

_COPIES = ("catalogue.json", "catalogue-copy.json")
_ABOUT_AN_INPUT = ("path", "format", "markup", "columns", "read", "hash")


def rounds(out: UPath) -> UPath:
    """Return the work folder of the addition of inputs that is under way."""
    return out / "_work" / "rounds"


class MessageFile(NamedTuple):
    name: str
    low: int
    high: int
    """Its threads' keys lie from `low` to `high`."""
    slices: list[Slice]
    is_frozen: bool = False
    """Whether another argray cleaned it, so that the inputs would not give the same texts again."""

    def path(self, out: UPath) -> UPath:
        return out / "messages" / f"{self.name}.parquet"

    def new_columns(self, out: UPath) -> UPath:
        """Return the file with the values of newly kept columns for the stored messages of this range."""
        return rounds(out) / f"{self.name}.columns.parquet"

    def overlaps(self, low: int, high: int) -> bool:
        """Whether the file's range of thread keys overlaps this one."""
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
    new_columns: list[MessageFile] = []
    """The ranges of threads whose stored messages gain `--keep` columns. The values wait in `rounds`."""


class Catalogue(BaseModel):
    additions: int = 0
    inputs: list[Json] = []
    counts: Json = Tally().counts()
    privacy: Privacy | None = None
    keep: list[str] = []
    joined: list[str] = []
    """Those of `keep` that came from `--join`."""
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
        """Return the files of messages that the catalogue lists and the folder lacks."""
        there = existing(file.path(out) for file in self.files)
        return [file for file in self.files if file.path(out) not in there]

    def intact_part(self, out: UPath) -> Self:
        """Leave out each missing file, and the later ones in which its threads may go on."""
        missing, lost, files = self.missing(out), list[MessageFile](), list[MessageFile]()
        for file in self.files:
            is_lost = file in missing or any(file.overlaps(other.low, other.high) for other in lost)
            (lost if is_lost else files).append(file)
        if any(file.is_frozen for file in lost):
            raise UserError(
                f"{missing[0].path(out)} is damaged or missing, and only the argray that wrote it would "
                "write the same again. Restore it from a copy, or choose another --out."
            )
        return self.model_copy(update={"files": files})

    def write(self, out: UPath) -> None:
        for name in _COPIES:
            write_bytes(out / "_work" / name, self.model_dump_json().encode())


def read_catalogue(out: UPath) -> Catalogue:
    """Read a folder's catalogue or its copy. A folder that holds no corpus has an empty one."""
    for name in _COPIES:
        with suppress(FileNotFoundError, NotADirectoryError, ValidationError):
            return Catalogue.model_validate_json(read_bytes(out / "_work" / name))
    return Catalogue.model_validate(catalogue_from_rounds(rounds(out)))


def check_finished(out: UPath) -> None:
    """Refuse as an input a result folder that would give only a part of its corpus."""
    catalogue = read_catalogue(out)
    is_planned = "plan.json" in names_in(rounds(out))
    if catalogue.pending or is_planned or has_unfinished_round(rounds(out), catalogue.additions):
        raise UserError(f"{out} is from a run that has not finished. Run its command again first.")


def open_corpus(out: UPath) -> Corpus:
    catalogue = read_catalogue(out)
    if missing := catalogue.missing(out):
        raise UserError(f"{missing[0].path(out)} is missing. Run the command that wrote it again.")
    inputs = [{name: file[name] for name in _ABOUT_AN_INPUT if name in file} for file in catalogue.inputs]
    return Corpus(
        Tally.total([catalogue.counts]), inputs, catalogue.shards(out), catalogue.privacy or Privacy()
    )

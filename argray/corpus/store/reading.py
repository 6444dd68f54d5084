"""Ingest's first step: each input is read once, into encrypted batches of records that later runs reuse."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from upath import UPath

from argray.checksums import checksums_of, mismatched
from argray.corpus.privacy import Pseudonyms
from argray.corpus.read.formats import OwnMessages
from argray.corpus.read.inputs import InputFile
from argray.corpus.read.reading import read_records
from argray.corpus.settings import CorpusSettings, ReadSettings
from argray.corpus.store.catalogue import Json
from argray.corpus.store.regroup import write_batches
from argray.corpus.store.revision import was_revised_from
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import digest_files, digest_value, read_json, write_json
from argray.garbage import seldom_collecting
from argray.version import VERSION

_PROGRESS_SECONDS = 2


def records_folder(out: UPath) -> UPath:
    return out / "_work" / "records"


def _stamp(path: UPath) -> list[float]:
    """Return a file's size and time, which spare a rerun the hashing of one that nobody touched."""
    status = path.stat()
    return [status.st_size, status.st_mtime]


def _same_input(old: Json, left: dict[str, InputFile]) -> InputFile | None:
    """Find a stored input among today's files, even if it was moved, touched or revised by argray."""
    at_place = left.get(old["path"])
    if at_place and _stamp(at_place.path) == old["stamp"]:
        return at_place
    for file in [at_place] if at_place else left.values():
        if file.size == old["stamp"][0] and digest_files([file.path]) == old["hash"]:
            return file
        if file.format == OwnMessages.name and was_revised_from(file.path, old["hash"]):
            return file
    return None


def added_inputs(
    files: Sequence[InputFile], stored: Sequence[Json], out: UPath, settings: ReadSettings
) -> list[InputFile]:
    """Return the files that are not among the `stored` inputs, each of which must still be there."""
    left = {str(file.path): file for file in files}
    for old in sorted(stored, key=lambda old: old["path"] not in left):
        same = _same_input(old, left)
        if not same or settings.own_to(same.path) != old.get("settings", {}):
            fate = "has changed" if old["path"] in left else "is no longer an input"
            fate = "now has other --per-file settings" if same else fate
            raise UserError(
                f"{out} was made from {old['path']}, which {fate}. Inputs may be added, but results are "
                "never mixed. Choose another --out, or delete that folder."
            )
        del left[str(same.path)]
    return list(left.values())


def revised_columns(files: Sequence[InputFile], stored: Sequence[Json]) -> set[str]:
    """Return the further columns of inputs that argray has rewritten since, as `--join` does."""
    stamps = {old["path"]: old["stamp"] for old in stored}
    own = (file for file in files if file.format == OwnMessages.name and str(file.path) in stamps)
    return {name for file in own if _stamp(file.path) != stamps[str(file.path)] for name in file.keep}


@dataclass(frozen=True)
class ReadStep:
    """Stream one file into sorted batches. The marker is written last."""

    file: InputFile
    folder: UPath
    settings: CorpusSettings
    pseudonyms: Pseudonyms

    @classmethod
    def of(cls, file: InputFile, out: UPath, settings: CorpusSettings, pseudonyms: Pseudonyms) -> "ReadStep":
        """Plan the reading of one file, into a folder named by a hash of the file and the settings."""
        # Named after all that shapes it, so that a mended file, a corrected flag or a new key reads afresh.
        shaping = [settings.affecting_results(), settings.own_to(file.path), file.beside._replace(rank=0)]
        shaping.append(file.keep)
        key = (pseudonyms.file_key("") or b"").hex()
        name = digest_value([VERSION, str(file.path), _stamp(file.path), pseudonyms.privacy, key, *shaping])
        return cls(file, records_folder(out) / name, settings, pseudonyms)

    @property
    def marker(self) -> UPath:
        """Return the path of the file that marks this step as done."""
        return self.folder / "done.json"

    @property
    def progress(self) -> UPath:
        """Return the path of the file in which the worker notes how far it has read."""
        return self.folder / "progress.json"

    def is_done(self) -> bool:
        try:
            return not mismatched(self.folder, read_json(self.marker)["checksums"])
        except (FileNotFoundError, UserError):
            return False

    @seldom_collecting()
    def __call__(self) -> None:
        path, tally, told = self.file.path, Tally(), time.monotonic()

        def tell(position: int) -> None:
            nonlocal told
            if time.monotonic() - told > _PROGRESS_SECONDS:
                told = time.monotonic()
                write_json(self.progress, position)

        before, beside = _stamp(path), self.file.beside._replace(rank=0)  # a later input may come before it
        found = read_records(path, self.settings, self.pseudonyms, tally, tell, beside)
        batches, loose, records = write_batches(found, self.folder, self.pseudonyms.file_key)
        about = self.file.about() | {"read": tally.read, "hash": digest_files([path])}
        if _stamp(path) != before:
            raise UserError(f"{path} changed while it was read. Run the command again once it is complete.")
        about |= {"stamp": before, "settings": self.settings.own_to(path), "keep": self.file.keep}
        done = {
            "input": about,
            "records": records,
            "counts": tally.counts(),
            "sorted": batches,
            "loose": loose,
        }
        done["matched"] = sorted(tally.matched)
        write_json(self.progress, self.file.size)
        write_json(self.marker, done | {"checksums": checksums_of(self.folder, batches + loose)})

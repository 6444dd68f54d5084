"""From what the user named, files, folders and globs, to the forum files that are there."""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from upath import UPath

from argray.checksums import check_intact
from argray.corpus.messages import stored_name
from argray.corpus.privacy import Privacy, Pseudonyms, choose_pseudonyms
from argray.corpus.read.across_files import FileSummary, check_columns, compare_inputs
from argray.corpus.read.formats import OwnMessages
from argray.corpus.read.formats.base import NO_OTHER_INPUTS, OtherInputs
from argray.corpus.read.json_files import read_document
from argray.corpus.read.lines import plain_name
from argray.corpus.read.recognition import EXPECTED, Empty, RecognisedFile, Unrecognised, recognise
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.catalogue import check_finished
from argray.errors import UserError
from argray.files import check_version, locate, locate_input

_NO_DATA = (".md", ".rst", ".pdf", ".html", ".py", ".ipynb", ".png", ".jpg", ".torrent", ".log", ".yaml")
_ITEMS_TRIED = 10_000
_RECORD_KEYS = {"run.json": {"command", "settings"}, "summary.json": {"kept", "config"}}


class InputFile(NamedTuple):
    path: UPath
    format: str
    size: int
    privacy: Privacy | None
    """This says how argray has hidden the file's names. It is None where they are in the clear."""
    markup: str | None = None
    columns: tuple[tuple[str, str], ...] = ()
    """This pairs each field with the column that was taken for it."""
    keep: tuple[str, ...] = ()
    """These are the further columns that the file's messages will have."""
    beside: OtherInputs = NO_OTHER_INPUTS

    def about(self) -> dict[str, Any]:
        """Describe the file as `summary.json` lists it."""
        return {
            "path": str(self.path),
            "format": self.format,
            "markup": self.markup,
            "columns": dict(self.columns),
        }

    def describe(self) -> str:
        renamed = [
            f"{field} from {name}" for field, name in self.columns if name not in (field, f"{field}_id")
        ]
        markup = f" in {self.markup}" if self.markup else ""
        return f"{self.format}{markup}" + (f" ({', '.join(renamed)})" if renamed else "")


class Inputs(NamedTuple):
    files: list[InputFile]
    skipped: list[str]
    """This says why each other file in a folder or glob was passed over."""


def _own_record(path: UPath) -> dict[str, Any]:
    """Read argray's `run.json` or `summary.json`. Another program's file of that name gives an empty dict."""
    with suppress(UserError):
        stored = read_document(path) if path.is_file() else None
        fields = stored if isinstance(stored, dict) else {}
        if isinstance(fields.get("format_version"), int) and fields.keys() >= _RECORD_KEYS[path.name]:
            return fields
    return {}


def _result_record(folder: UPath) -> dict[str, Any]:
    """Read the record of the run that wrote a folder. It is empty if argray did not write the folder."""
    summary = folder / "summary.json"
    return _own_record(folder / "run.json") or (
        _own_record(summary) if (folder / "messages").is_dir() else {}
    )


def _walk(folder: UPath, seen: set[UPath]) -> Iterator[UPath]:
    """Yield the files under a folder. One of argray's result folders gives only its messages."""
    if locate(folder) in seen:  # a link may lead back up
        return
    seen.add(locate(folder))
    if record := _result_record(folder):
        check_version(record, folder)
        check_finished(folder)
        check_intact(folder, ["messages"], "Run the command that wrote it again.")
        yield from sorted((folder / "messages").glob("*.parquet"))
        return
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "_", "~$")))
    except PermissionError as error:
        raise UserError(f"{folder}: {error.strerror}") from None
    if utterances := [
        entry for entry in entries if plain_name(entry) in ("utterances.jsonl", "utterances.json")
    ]:
        yield utterances[-1]
        return
    for entry in entries:
        if entry.is_dir() and (locate(entry) in seen or not _result_record(entry)):
            yield from _walk(entry, seen)
        else:
            yield entry


def _matches(pattern: UPath) -> list[UPath]:
    base = next(parent for parent in pattern.parents if not glob.has_magic(str(parent)) or parent.exists())
    parts = "/".join(pattern.parts[len(base.parts) :]).replace("**.", "**/*.").split("/")
    found = base.glob("/".join(part if part == "**" else re.sub(r"\*+", "*", part) for part in parts))
    return sorted(path for path in found if not path.name.startswith("."))


def _named(file: UPath) -> UPath:
    """Resolve a file's folder but not its name, since a link's target may have no ending."""
    return locate(file.parent) / file.name


def _expand(address: str, out: UPath | None) -> Iterator[tuple[UPath, bool]]:
    """Yield each file at an address, and whether it was named outright."""
    path = locate_input(address)
    if path == out:
        raise UserError(f"{address} is both an input and --out. Choose another --out.")
    if path.is_file():
        yield _named(UPath(address)), True
        return
    if path.exists() and not path.is_dir():
        raise UserError(f"{address} is a pipe or a device, and inputs are read twice. Save it as a file.")
    found = [path] if path.is_dir() else _matches(path) if glob.has_magic(str(path)) else []
    if not found:
        raise UserError(f"{address}: no such file or folder")
    for match in found:
        for file in _walk(match, {out} if out else set()) if match.is_dir() else [match]:
            if not out or out not in file.parents or out in path.parents:
                yield _named(file), False


def _check_subreddits(source: RecognisedFile) -> None:
    """Refuse --subreddit for a file that names no subreddit, where it would drop every row."""
    items = (item for _, item in islice(source.container.items(), _ITEMS_TRIED) if isinstance(item, dict))
    named = (
        source.format.subreddit(message)
        for item in items
        for message in source.format.unpack(item)
        if message
    )
    if not (next(named, True) or any(named)):
        raise UserError(
            f"{source.container.path} has no subreddit column or field, or only an empty one, so --subreddit "
            "cannot choose among its messages. Leave the flag out, or give it with the forum's own dumps."
        )


def _input_file(
    path: UPath, settings: CorpusSettings, beside: OtherInputs = NO_OTHER_INPUTS
) -> tuple[InputFile, FileSummary]:
    if path.is_dir():  # results kept beside their inputs are not more input, but may hide some
        raise Unrecognised(f"{path} holds a run's results, so none of its files is read.")
    source, privacy = recognise(path, settings.of_file(path), beside), None
    found, keep = source.format, list(map(stored_name, settings.keep))
    markup: str | None = found.markup
    if settings.subreddit:
        _check_subreddits(source)
    if isinstance(found, OwnMessages):  # taken as they are
        markup, keep = None, keep + found.carried
        privacy = None if found.privacy.keep_authors else found.privacy
    about = markup, tuple(found.columns().items()), tuple(keep), beside
    return InputFile(path, found.name, path.stat().st_size, privacy, *about), FileSummary.of(source)


def _together(
    looked: dict[UPath, tuple[InputFile, FileSummary]], settings: CorpusSettings
) -> list[InputFile]:
    """Return the input files, each with what the other inputs tell about it."""
    seen = {path: looked[path][1] for path in sorted(looked, key=str)}
    check_columns(seen, settings)
    files = []
    for path, beside in compare_inputs(seen).items():
        again = beside.posts_apart and seen[path].any_table  # which may now be read by other columns
        files.append(
            _input_file(path, settings, beside)[0] if again else looked[path][0]._replace(beside=beside)
        )
    return files


def find_inputs(settings: CorpusSettings, out: UPath | None = None) -> Inputs:
    """Find and recognise the input files. It reads only their starts, so it can run before Ray starts."""
    files: dict[UPath, tuple[InputFile, FileSummary]] = {}
    skipped: list[str] = []
    for address in settings.inputs:
        any_here, refusals = False, []
        for path, named in _expand(address, out):
            try:
                if not named and plain_name(path).endswith(_NO_DATA):
                    continue
                if path not in files:
                    files[path] = _input_file(path, settings)
                any_here = True
            except UserError as error:
                other_kind = isinstance(error, Unrecognised) or path.name in _RECORD_KEYS
                if not isinstance(error, Empty) and (named or not other_kind):
                    raise
                any_here |= named
                refusals.append(str(error).removesuffix(f" {EXPECTED}"))
        if not any_here:
            raise UserError(" ".join([f"{address} holds no forum file.", *refusals[:3], EXPECTED]))
        skipped += refusals
    if not files:
        raise UserError(f"{skipped[0]} {EXPECTED}")
    return Inputs(_together(files, settings), skipped)


def pseudonyms_for(
    settings: CorpusSettings,
    files: Sequence[InputFile],
    folder: Mapping[str, Privacy] | None = None,
    reading: bool = True,
) -> Pseudonyms:
    """Choose how a run hides names. `folder` says how its --out does, if that holds messages already."""
    stored = {str(file.path): file.privacy for file in files if file.privacy is not None}
    clear = [file.path for file in files if file.privacy is None]
    if not settings.keep_authors:
        stored |= folder or {}
    elif not stored:
        return Pseudonyms(Privacy(keep_authors=True))
    elif clear:
        raise UserError(
            f"all inputs must hide names in one way: {next(iter(stored))} has pseudonyms, but --keep-authors "
            f"would keep the names of {clear[0]}. Leave the flag out, or give the forum's own files."
        )
    masks = False if settings.keep_authors else settings.mask_mentions
    return choose_pseudonyms(settings.salt, masks, stored, reading and bool(clear))
